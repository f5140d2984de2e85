/* Functions that work, and functions that wait for them. It prints how long each took. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
#ifdef _OPENMP
#include <omp.h>
#else
#include <mpi.h>
#endif

#define APART __attribute__((noinline))
#define UNSEEN __attribute__((no_instrument_function))

UNSEEN static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

UNSEEN static void work(const char *name, int ms)
{
    double began = now();
    usleep(1000 * ms);
    printf("%s %f\n", name, now() - began);
}

#ifdef _OPENMP
APART void alone(void)
{
    work("alone", 150);
}

APART void share(void)
{
    work("share", omp_get_thread_num() ? 100 : 10);
}

APART void together(void)
{
#pragma omp parallel num_threads(3)
    share();
}

int main(void)
{
    together();
    alone();
    return 0;
}
#else
APART void straggle(void)
{
    work("straggle", 100);
}

APART void *meet(void *unused)
{
    work("meet", 20);
    MPI_Barrier(MPI_COMM_WORLD);
    return unused;
}

int main(void)
{
    int rank, provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0)
        straggle();
    /* A thread that starts late, and whose first MPI call is in the middle of a function. */
    pthread_t thread;
    if (getenv("THREAD") && pthread_create(&thread, NULL, meet, NULL) == 0)
        pthread_join(thread, NULL);
    else
        meet(NULL);
    if (rank == 0)
        straggle();
    /* No hook follows this wait before the job ends. */
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
#endif
