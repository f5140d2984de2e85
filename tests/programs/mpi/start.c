/* Starts and ends MPI by the steps that its arguments name, and prints "right" at the end. */
#include "common.h"

#include <pthread.h>

/* A split fails if a collective of another's has been left behind on the communicator. */
static void use(MPI_Comm comm)
{
    MPI_Comm reversed;
    int own, size, one = 1, sum = 0;
    MPI_Comm_rank(comm, &own);
    MPI_Comm_size(comm, &size);
    MPI_Comm_split(comm, 0, -own, &reversed);
    MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, reversed);
    REQUIRE(sum == size);
    MPI_Comm_free(&reversed);
}

static void init(void)
{
    start_mpi(MPI_THREAD_SINGLE);
}

static void finalize(void)
{
    MPI_Finalize();
}

/* The receive would take any message of wattpath's. */
static void use_world(void)
{
    int value = 0;
    MPI_Sendrecv(&(int){-7}, 1, MPI_INT, (rank + 1) % ranks, 0, &value, 1, MPI_INT, MPI_ANY_SOURCE,
                 MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
    REQUIRE(value == -7);
    use(WORLD);
}

static void dawdle(void)
{
    sleep(3);
}

/* MPICH 4.0 on TCP hangs in MPI_Finalize if another rank is still in a call. */
static void settle(void)
{
    MPI_Barrier(WORLD);
    usleep(500000);
}

#ifdef MPI_SESSION_NULL
static MPI_Session sessions[4];
static int opened, closed;

static void open_session(void)
{
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &sessions[opened++]);
}

static void *open_session_in_thread(void *unused)
{
    open_session();
    return unused;
}

/* The thread has a start, so its call ends while MPI_Init_thread still needs the launcher. */
static void open_during_init(void)
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, open_session_in_thread, NULL) == 0);
    usleep(10000);
    start_mpi(MPI_THREAD_MULTIPLE);
    pthread_join(thread, NULL);
}

static void close_oldest_session(void)
{
    MPI_Session_finalize(&sessions[closed++]);
}

static MPI_Comm create(const char *set, const char *tag)
{
    MPI_Group group;
    MPI_Comm comm;
    MPI_Group_from_session_pset(sessions[opened - 1], set, &group);
    MPI_Comm_create_from_group(group, tag, MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Group_free(&group);
    return comm;
}

static void use_set(const char *set, const char *tag)
{
    MPI_Comm comm = create(set, tag);
    use(comm);
    MPI_Comm_free(&comm);
}

static void use_self(void)
{
    use_set("mpi://SELF", "self");
}

static void use_all(void)
{
    use_set("mpi://WORLD", "all");
}

static void *use_all_again(void *unused)
{
    use_set("mpi://WORLD", "again");
    return unused;
}

static void use_twice_in_turn(void)
{
    use_all();
    use_all_again(NULL);
}

static void use_twice_at_once(void)
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, use_all_again, NULL) == 0);
    use_all();
    pthread_join(thread, NULL);
}
#endif

static const named_scene steps[] = {
    {"init", init},
    {"finalize", finalize},
    {"world", use_world},
    {"dawdle", dawdle},
    {"settle", settle},
#ifdef MPI_SESSION_NULL
    {"open", open_session},
    {"open-during-init", open_during_init},
    {"close", close_oldest_session},
    {"self", use_self},
    {"all", use_all},
    {"in-turn", use_twice_in_turn},
    {"at-once", use_twice_at_once},
#endif
};

int main(int count, char **arguments)
{
    for (int i = 1; i < count; i++)
        play_named(arguments[i], steps, COUNT_OF(steps));
    return write(STDOUT_FILENO, "right\n", 6) != 6;
}
