/* Legal uses of MPI that have broken other tools. The first argument names one. */
#include "mpi/common.h"

#include <pthread.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/wait.h>

enum { THREADS = 4, ROUNDS = 500 };

static int numbers[64];

/* Garbage stands wherever the standard says that an argument is ignored. */
static void ignored_arguments(void)
{
    MPI_Datatype none = MPI_DATATYPE_NULL;
    const int *wild = (const int *)8;
    int counts[] = {2, 2, 2, 2}, places[] = {0, 2, 4, 6};
    MPI_Allgather(MPI_IN_PLACE, -1, none, numbers, 2, MPI_INT, WORLD);
    MPI_Alltoallv(MPI_IN_PLACE, wild, wild, none, numbers, counts, places, MPI_INT, WORLD);
    if (rank == 0) {
        MPI_Gatherv(MPI_IN_PLACE, -1, none, numbers, counts, places, MPI_INT, 0, WORLD);
        MPI_Scatterv(numbers, counts, places, MPI_INT, MPI_IN_PLACE, -1, none, 0, WORLD);
    } else {
        MPI_Gatherv(numbers, 2, MPI_INT, NULL, wild, wild, none, 0, WORLD);
        MPI_Scatterv(NULL, wild, wild, none, numbers, 2, MPI_INT, 0, WORLD);
    }
    MPI_Comm both = evens_and_odds();
    if (rank == 0)
        MPI_Gather(NULL, -1, none, numbers, 3, MPI_INT, MPI_ROOT, both);
    else if (rank == 2)
        MPI_Gather(NULL, -1, none, NULL, -1, none, MPI_PROC_NULL, both);
    else
        MPI_Gather(numbers, 3, MPI_INT, NULL, -1, none, 0, both);
}

static void *complete(void *requests)
{
    MPI_Status statuses[2];
    MPI_Waitall(2, requests, statuses);
    return NULL;
}

static void *exchange(void *tag_pointer)
{
    int tag = *(int *)tag_pointer;
    for (int i = 0; i < ROUNDS; i++) {
        int received = -1;
        MPI_Request requests[2];
        MPI_Irecv(&received, 1, MPI_INT, 1 - rank, tag, WORLD, &requests[0]);
        MPI_Isend(&i, 1, MPI_INT, 1 - rank, tag, WORLD, &requests[1]);
        pthread_t helper;
        if (i % 50)
            complete(requests);
        else
            REQUIRE(!pthread_create(&helper, NULL, complete, requests) &&
                    !pthread_join(helper, NULL));
        REQUIRE(received == i);
        for (int again = 0, size; again < (getenv("FEW_CALLS") ? 1 : 100); again++)
            MPI_Comm_size(WORLD, &size);
    }
    return NULL;
}

static void threads(void)
{
    pthread_t started[THREADS];
    for (int i = 0; i < THREADS; i++) {
        numbers[i] = i;
        pthread_create(&started[i], NULL, exchange, &numbers[i]);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(started[i], NULL);
}

/* Both MPIs give one handle to all the small sends that finish at once, and to MPI_PROC_NULL. */
static void shared_handles(void)
{
    for (int round = 0; round < 50; round++) {
        MPI_Request requests[12];
        MPI_Status statuses[12];
        for (int i = 0; i < 4; i++) {
            numbers[i] = round + i;
            MPI_Isend(&numbers[i], 1, MPI_INT, 1 - rank, i, WORLD, &requests[i]);
            MPI_Irecv(&numbers[4 + i], 1, MPI_INT, MPI_PROC_NULL, i, WORLD, &requests[4 + i]);
            MPI_Irecv(&numbers[8 + i], 1, MPI_INT, 1 - rank, i, WORLD, &requests[8 + i]);
        }
        MPI_Waitall(12, requests, statuses);
        for (int i = 0; i < 4; i++)
            REQUIRE(numbers[8 + i] == round + i && statuses[8 + i].MPI_TAG == i);
    }
}

/* Neither call touches more than a few bytes of the buffer. */
static void large_sizes(void)
{
    const size_t size = (size_t)5 << 30;
    void *untouched = mmap(NULL, size, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    REQUIRE(untouched != MAP_FAILED);
    MPI_Bcast(untouched, (int)(size / sizeof(double)), MPI_DOUBLE, 0, MPI_COMM_SELF);
    MPI_Request request;
    MPI_Irecv(untouched, (int)(size / sizeof(double)), MPI_DOUBLE, 1 - rank, 0, WORLD, &request);
#if HAS_LARGE_COUNTS
    MPI_Send_c(numbers, 2, MPI_DOUBLE, 1 - rank, 0, WORLD);
#else
    MPI_Send(numbers, 2, MPI_DOUBLE, 1 - rank, 0, WORLD);
#endif
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void truncated(void)
{
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    if (rank == 1)
        MPI_Send(numbers, 8, MPI_INT, 0, 0, WORLD);
    MPI_Barrier(WORLD);
    if (rank == 1)
        return;
    MPI_Request request;
    MPI_Status *volatile ignored = MPI_STATUSES_IGNORE;
    int kind;
    MPI_Recv_init(numbers, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &request);
    MPI_Start(&request);
    MPI_Error_class(MPI_Waitall(1, &request, ignored), &kind);
    REQUIRE(kind == MPI_ERR_IN_STATUS);
#ifdef OPEN_MPI
    REQUIRE(request == MPI_REQUEST_NULL);
#endif
}

static int meet_at_finalize(MPI_Comm comm, int key, void *value, void *context)
{
    (void)comm, (void)key, (void)value, (void)context;
    return MPI_Barrier(WORLD);
}

static void finalize(void)
{
    MPI_Bcast(numbers, 1, MPI_INT, 0, WORLD);
    MPI_Finalize();
}

static void late_calls(void)
{
    int key;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, meet_at_finalize, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    atexit(finalize);
    exit(0);
}

static void children(void)
{
    int status;
    pid_t child = fork();
    if (child == 0)
        exit(3);
    REQUIRE(waitpid(child, &status, 0) == child && WEXITSTATUS(status) == 3);
    REQUIRE(system("true") == 0); // NOLINT(cert-env33-c)
    MPI_Barrier(WORLD);
}

int main(int count, char **words)
{
    const named_scene scenes[] = {{"ignored_arguments", ignored_arguments},
                                  {"threads", threads},
                                  {"shared_handles", shared_handles},
                                  {"large_sizes", large_sizes},
                                  {"late_calls", late_calls},
                                  {"truncated", truncated},
                                  {"children", children}};
    int started;
    MPI_Initialized(&started);
    REQUIRE(!started && count == 2);
    start_mpi(strcmp(words[1], "threads") == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE);
    play_named(words[1], scenes, COUNT_OF(scenes));
    MPI_Finalize();
    return 0;
}
