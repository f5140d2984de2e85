/* Threads that call MPI come and go. It prints how long they have worked, without the main one. */
#include "threads/sleeps.h"

#include <malloc.h>
#include <mpi.h>
#include <threads.h>
#include <wattpath.h>

enum { STEPS = 80 };

static void call_mpi(void)
{
    MPI_Barrier(MPI_COMM_SELF);
}

static void *work_after_call(void *unused)
{
    call_mpi();
    work(3);
    return unused;
}

static void *work_before_call(void *unused)
{
    work(3);
    call_mpi();
    return unused;
}

static void run_steps(void *(*body)(void *), long pause_ns)
{
    for (int step = 0; step < STEPS; step++) {
        wattpath_region_begin("step");
        pthread_join(start(body, NULL), NULL);
        wattpath_region_end("step");
        if (pause_ns)
            nanosleep(&(struct timespec){0, pause_ns}, NULL);
    }
}

static void in_turn(void)
{
    run_steps(work_after_call, 0);
}

static void with_pauses(void)
{
    run_steps(work_before_call, 6000000);
}

static pthread_barrier_t both_run;
static pthread_key_t last_key;

static void *end_first(void *unused)
{
    pthread_barrier_wait(&both_run);
    return work_after_call(unused);
}

static void *outlive(void *other)
{
    pthread_barrier_wait(&both_run);
    work(3);
    pthread_join(*(pthread_t *)other, NULL);
    call_mpi();
    return NULL;
}

/* The second thread of each pair makes its first call after the first has ended. */
static void overlapping(void)
{
    pthread_barrier_init(&both_run, NULL, 2);
    for (int step = 0; step < STEPS; step++) {
        pthread_t first = start(end_first, NULL);
        pthread_join(start(outlive, &first), NULL);
    }
}

static void started_in_a_stop(void)
{
    pthread_barrier_init(&both_run, NULL, 2);
    work(100);
    MPI_Pcontrol(0);
    pthread_t helper = start(end_first, NULL);
    work(100);
    MPI_Pcontrol(1);
    pthread_barrier_wait(&both_run);
    pthread_join(helper, NULL);
}

static void call_last(void *unused)
{
    (void)unused;
    call_mpi();
}

static void *leave_a_call(void *unused)
{
    pthread_setspecific(last_key, &last_key);
    return work_after_call(unused);
}

/* The destructor runs after wattpath's own. */
static void from_destructors(void)
{
    pthread_key_create(&last_key, call_last);
    run_steps(leave_a_call, 0);
}

static int work_in_c11(void *unused)
{
    return work_after_call(unused) != NULL;
}

/* These do not come through pthread_create. */
static void c11(void)
{
    for (int step = 0; step < STEPS; step++) {
        thrd_t thread;
        if (thrd_create(&thread, work_in_c11, NULL) != thrd_success)
            abort();
        thrd_join(thread, NULL);
    }
}

static void *mark_a_region(void *unused)
{
    wattpath_region_begin("aside");
    work(1);
    wattpath_region_end("aside");
    return unused;
}

static void without_mpi(void)
{
    run_steps(mark_a_region, 0);
}

static void *only_call(void *unused)
{
    call_mpi();
    return unused;
}

static void many(void)
{
    size_t before = 0;
    for (int count = 0; count < 1000; count++) {
        pthread_join(start(only_call, NULL), NULL);
        before = count == 1 ? mallinfo2().uordblks + mallinfo2().hblkhd : before;
    }
    printf("%zd\n", (ssize_t)(mallinfo2().uordblks + mallinfo2().hblkhd - before));
}

static void *take_a_turn(void *unused)
{
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 1)
        MPI_Recv(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    work(3);
    MPI_Send(NULL, 0, MPI_BYTE, !rank, 0, MPI_COMM_WORLD);
    if (rank == 0)
        MPI_Recv(NULL, 0, MPI_BYTE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return unused;
}

/* On two ranks. */
static void relay(void)
{
    run_steps(take_a_turn, 0);
}

int main(int count, char **words)
{
    static const scene scenes[] = {{"in_turn", in_turn},
                                   {"with_pauses", with_pauses},
                                   {"overlapping", overlapping},
                                   {"from_destructors", from_destructors},
                                   {"started_in_a_stop", started_in_a_stop},
                                   {"c11", c11},
                                   {"without_mpi", without_mpi},
                                   {"many", many},
                                   {"relay", relay}};
    int level;
    MPI_Init_thread(&count, &words, MPI_THREAD_MULTIPLE, &level);
    play(scenes, words[1]);
    return MPI_Finalize();
}
