/* Teams come and go. It prints how long all its threads have worked. */
#include "threads/sleeps.h"

#include <omp.h>

/* The barrier makes sure that they all exist at once. */
static void flat(int size)
{
#pragma omp parallel num_threads(size)
    {
#pragma omp barrier
        work(3);
    }
}

static void nested(int inner)
{
    static pthread_barrier_t all_run;
    pthread_barrier_init(&all_run, NULL, 2 * (unsigned)inner);
    omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2)
#pragma omp parallel num_threads(inner)
    {
        pthread_barrier_wait(&all_run);
        work(3);
    }
}

static void *lead(void *unused)
{
    flat(3);
    return unused;
}

static void leaders(void)
{
    flat(1);
    for (int step = 0; step < 30; step++)
        pthread_join(start(lead, NULL), NULL);
}

static void leader_then_main(void)
{
    flat(1);
    pthread_join(start(lead, NULL), NULL);
    flat(3);
}

static void reshaped(void)
{
    for (int step = 0; step < 10; step++) {
        flat(6);
        flat(2);
        nested(3);
    }
}

static void *only_lock(void *unused)
{
#pragma omp critical
    work(3);
    return unused;
}

static void locks(void)
{
    flat(1);
    for (int step = 0; step < 30; step++)
        pthread_join(start(only_lock, NULL), NULL);
}

static void league(void)
{
#pragma omp teams num_teams(2) thread_limit(2)
    flat(2);
    flat(2);
}

/* A target region cannot call the functions above. It needs no device, and runs on the host. */
#define OFFLOADED_WORK nanosleep(&(struct timespec){0, 100000000}, NULL)

/* One chain of 400 ms, of which 200 are in target regions. */
static void target_dependences(void)
{
    int order = 0;
#pragma omp parallel num_threads(2)
#pragma omp single
    {
#pragma omp task depend(out : order)
        work(100);
#pragma omp target nowait depend(inout : order)
        OFFLOADED_WORK;
#pragma omp target nowait depend(inout : order)
        OFFLOADED_WORK;
#pragma omp task depend(in : order)
        work(100);
    }
}

/* The same, but a taskwait and a barrier do the waiting. */
static void target_waits(void)
{
#pragma omp target nowait
#pragma omp parallel
    OFFLOADED_WORK;
#pragma omp taskwait
#pragma omp parallel num_threads(2)
    {
#pragma omp master
        {
            work(100);
#pragma omp target nowait
            OFFLOADED_WORK;
        }
#pragma omp barrier
        if (omp_get_thread_num() == 1)
            work(100);
    }
}

int main(int count, char **words)
{
    static const scene scenes[] = {{"leaders", leaders},
                                   {"leader_then_main", leader_then_main},
                                   {"reshaped", reshaped},
                                   {"locks", locks},
                                   {"league", league},
                                   {"target_dependences", target_dependences},
                                   {"target_waits", target_waits}};
    play(scenes, words[count - 1]);
    return 0;
}
