/* Rank r sleeps for as many milliseconds as argument r + 1 says, and then all ranks meet. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

int main(int count, char **words)
{
    int rank;
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    double begin_s = now_s();
    long milliseconds = rank + 1 < count ? strtol(words[rank + 1], NULL, 10) : 0;
    nanosleep(&(struct timespec){milliseconds / 1000, milliseconds % 1000 * 1000000}, NULL);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        printf("%.6f %.6f\n", begin_s, now_s());
    MPI_Finalize();
    return 0;
}
