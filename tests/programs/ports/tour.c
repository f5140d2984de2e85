/* Takes each way into wattpath a known number of times, and prints sums that it must not change. */
#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <mpi.h>
#include <stdio.h>
#include <time.h>

#ifndef MPI_SONAME
#define MPI_SONAME "libmpi.so.12"
#endif

enum { ROUNDS = 5 };

static int rank, size;

static long exchange(void)
{
    int (*looked_up)(MPI_Comm) = dlsym(dlopen(MPI_SONAME, RTLD_LAZY), "MPI_Barrier");
    long sum = 0;
    for (long round = 0; round < ROUNDS; round++) {
        long got, sent = 10 * round + rank;
        int to = (rank + 1) % size, from = (rank + size - 1) % size;
        MPI_Comm all = MPI_COMM_WORLD;
        MPI_Status status;
        MPI_Sendrecv(&sent, 1, MPI_LONG, to, 7, /* place: ring */
                     &got, 1, MPI_LONG, from, 7, all, &status);
        PMPI_Allreduce(MPI_IN_PLACE, &got, 1, MPI_LONG, MPI_SUM, all); /* place: profiled */
        looked_up(all);                                                /* place: handle */
        sum += got + status.MPI_TAG;
    }
    return sum;
}

static __attribute__((noinline)) void compute(void)
{
    struct timespec begin, now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &begin);
    do {
        for (volatile int step = 0; step < 200000; step++)
            continue;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    } while ((now.tv_sec - begin.tv_sec) * 1000 + (now.tv_nsec - begin.tv_nsec) / 1000000 < 150);
}

static long share_work(void)
{
    long sum = 0;
#pragma omp parallel num_threads(2)
    {
        compute();
#pragma omp single
        for (long task = 1; task <= ROUNDS; task++) {
#pragma omp task
#pragma omp critical /* place: critical */
            sum += task;
        }
    }
    return sum;
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    long exchanged = exchange(), shared = share_work();
    if (rank == 0)
        printf("glibc %s: %ld %ld\n", gnu_get_libc_version(), exchanged, shared);
    return MPI_Finalize();
}
