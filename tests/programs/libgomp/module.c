/* A library with OpenMP, for host.c. Built with -O2, several of its functions end in a jump. */
#include <omp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static int entered;

/* Prints the sum of the threads' numbers plus one, which is 3 if they know their team. */
void region(void)
{
    int sum = 0;
#pragma omp parallel num_threads(2)
    {
        usleep(100000 * omp_get_thread_num());
#pragma omp critical
        sum += omp_get_thread_num() + 1;
#pragma omp barrier
    }
    printf("%d ", sum);
}

/* One thread of a team calls another library. */
void around(void (*inner)(void))
{
#pragma omp parallel num_threads(2)
    {
        if (omp_get_thread_num() == 0) {
            inner();
            inner();
        }
#pragma omp critical
        entered++;
#pragma omp barrier
#pragma omp master
        printf("%d ", entered);
    }
}

/* In another copy's team, this meets nobody. Sent to that copy, it would hang. */
void lone_barrier(void)
{
#pragma omp barrier
}

void lone_critical(void)
{
#pragma omp critical
    entered++;
}

static void *run_region(void *unused)
{
    region();
    return unused;
}

/* The loader holds its lock meanwhile. */
static __attribute__((constructor)) void start(void)
{
    const char *how = getenv("CONSTRUCTOR");
    pthread_t thread;
    if (how && *how == 'r')
        region();
    if (how && *how == 't' && pthread_create(&thread, NULL, run_region, NULL) == 0)
        pthread_join(thread, NULL);
}
