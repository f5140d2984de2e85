/*
 * polls MILLISECONDS LOOP...: for each loop, in a region of its name, rank 0 works that long while
 * rank 1 polls for it. Rank 1 prints how often it has polled, and for how long it has computed.
 * It does without common.h, under which MPICH's polls would yield.
 */
#include "declared.h"

#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <wattpath.h>

#define WORLD MPI_COMM_WORLD
enum { WANTED, SILENT };

static MPI_Request requests[4];
static MPI_Win window;
static int word, done, found;
static long polls;
static double computed_s;

static double now_s(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void compute(double seconds)
{
    double begin_s = now_s(CLOCK_MONOTONIC);
    while (now_s(CLOCK_MONOTONIC) < begin_s + seconds)
        ;
    computed_s += seconds;
}

static void test(void)
{
    MPI_Test(requests, &done, MPI_STATUS_IGNORE);
    polls++;
}

static void testall(void)
{
    MPI_Testall(4, requests, &done, MPI_STATUSES_IGNORE);
}

static void testany(void)
{
    MPI_Testany(4, requests, &found, &done, MPI_STATUS_IGNORE);
}

static void testsome(void)
{
    MPI_Testsome(1, requests, &done, &found, MPI_STATUSES_IGNORE);
}

static void get_status(void)
{
    MPI_Request_get_status(*requests, &done, MPI_STATUS_IGNORE);
}

static void iprobe(void)
{
    MPI_Iprobe(0, WANTED, WORLD, &done, MPI_STATUS_IGNORE);
    if (done)
        MPI_Recv(&word, 1, MPI_INT, 0, WANTED, WORLD, MPI_STATUS_IGNORE);
}

static void improbe(void)
{
    MPI_Message message;
    MPI_Improbe(0, WANTED, WORLD, &done, &message, MPI_STATUS_IGNORE);
    if (done)
        MPI_Mrecv(&word, 1, MPI_INT, &message, MPI_STATUS_IGNORE);
}

static void win_test(void)
{
    MPI_Win_test(window, &done);
}

#if HAS_MPI_4_CALLS
static void parrived(void)
{
    MPI_Parrived(*requests, 0, &done);
}
#endif

/* The other requests are null, so their tests succeed. */
static void in_turn(void)
{
    for (int i = 1; i < 4; i++)
        MPI_Test(&requests[i], &found, MPI_STATUS_IGNORE);
    polls += 3;
    MPI_Iprobe(0, SILENT, WORLD, &found, MPI_STATUS_IGNORE);
    MPI_Comm_size(WORLD, &found);
    test();
}

static void with_clock(void)
{
    found = MPI_Wtime() > 0;
    test();
}

static void with_yield(void)
{
    sched_yield();
    test();
}

static void small_pieces(void)
{
    compute(1e-6);
    test();
}

static void crumbs(void)
{
    compute(100e-9);
    test();
}

static void pieces_and_yields(void)
{
    compute(20e-6);
    with_yield();
}

static void bursts(void)
{
    compute(50e-6);
    for (int i = 0; i < 500 && !done; i++)
        test();
}

static void (*find_loop(const char *name))(void)
{
    const struct {
        const char *name;
        void (*poll)(void);
    } loops[] = {
        {"test", test},
        {"testall", testall},
        {"testany", testany},
        {"testsome", testsome},
        {"get_status", get_status},
        {"iprobe", iprobe},
        {"improbe", improbe},
        {"win_test", win_test},
#if HAS_MPI_4_CALLS
        {"parrived", parrived},
#endif
        {"in_turn", in_turn},
        {"with_clock", with_clock},
        {"with_yield", with_yield},
        {"small_pieces", small_pieces},
        {"pieces_and_yields", pieces_and_yields},
        {"crumbs", crumbs},
        {"bursts", bursts}
    };
    for (size_t i = 0; i < sizeof loops / sizeof *loops; i++)
        if (strcmp(loops[i].name, name) == 0)
            return loops[i].poll;
    abort();
}

static MPI_Group group_of(int rank)
{
    MPI_Group all, one;
    MPI_Comm_group(WORLD, &all);
    MPI_Group_incl(all, 1, &rank, &one);
    return one;
}

static void work(const char *loop, int milliseconds)
{
    usleep((useconds_t)milliseconds * 1000);
    if (strcmp(loop, "win_test") == 0) {
        MPI_Win_start(group_of(1), 0, window);
        MPI_Win_complete(window);
#if HAS_MPI_4_CALLS
    } else if (strcmp(loop, "parrived") == 0) {
        MPI_Psend_init(&word, 1, 1, MPI_INT, 1, WANTED, WORLD, MPI_INFO_NULL, requests);
        MPI_Start(requests);
        MPI_Pready(0, *requests);
#endif
    } else {
        MPI_Send(&word, 1, MPI_INT, 1, WANTED, WORLD);
    }
}

static void poll_for(const char *loop)
{
    void (*poll)(void) = find_loop(loop);
    if (poll == win_test) {
        MPI_Win_post(group_of(0), 0, window);
#if HAS_MPI_4_CALLS
    } else if (poll == parrived) {
        MPI_Precv_init(&word, 1, 1, MPI_INT, 0, WANTED, WORLD, MPI_INFO_NULL, requests);
        MPI_Start(requests);
#endif
    } else if (poll != iprobe && poll != improbe) {
        MPI_Irecv(&word, 1, MPI_INT, 0, WANTED, WORLD, requests);
    }
    for (done = 0; !done;)
        poll();
}

static void make_window(int count, char **words)
{
    for (int i = 2; i < count; i++)
        if (strcmp(words[i], "win_test") == 0 && !window)
            MPI_Win_allocate(sizeof word, 1, MPI_INFO_NULL, WORLD, &(int *){NULL}, &window);
}

int main(int count, char **words)
{
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(WORLD, &rank);
    make_window(count, words);
    for (int i = 0; i < 4; i++)
        requests[i] = MPI_REQUEST_NULL;
    /* More than the budget for following the path allows. */
    for (int i = 0; getenv("DENSE_START") && i < 20000; i++)
        MPI_Sendrecv_replace(&word, 1, MPI_INT, rank, SILENT, rank, SILENT, WORLD,
                             MPI_STATUS_IGNORE);
    for (int i = 2; i < count; i++) {
        MPI_Barrier(WORLD);
        wattpath_region_begin(words[i]);
        if (rank == 0)
            work(words[i], (int)strtol(words[1], NULL, 10));
        else
            poll_for(words[i]);
        MPI_Wait(requests, MPI_STATUS_IGNORE);
        wattpath_region_end(words[i]);
        if (*requests != MPI_REQUEST_NULL)
            MPI_Request_free(requests);
    }
    if (window)
        MPI_Win_free(&window);
    if (rank == 1)
        printf("%ld %f\n", polls, computed_s);
    return MPI_Finalize();
}
