/* Built twice. With EDITED, all lines have moved, the ranks are level, and there is a new call. */
#include <mpi.h>
#include <time.h>

#ifdef EDITED
#line 100
enum { IS_EDITED = 1 };
#else
enum { IS_EDITED = 0 };
#endif

/* By the CPU's time, so that it has as many samples on a busy machine. */
static inline __attribute__((always_inline)) void compute(double seconds)
{
    clock_t end = clock() + (clock_t)(seconds * CLOCKS_PER_SEC);
    for (volatile int turn = 0; clock() < end;)
        for (turn = 0; turn < 200000;)
            turn++;
}

__attribute__((noinline)) static void assemble(int rank)
{
    compute(rank == 0 && !IS_EDITED ? 0.8 : 0.05);
}

__attribute__((noinline)) static double solve(void)
{
    double own = 1, sum = 0;
    MPI_Allreduce(&own, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    MPI_Allreduce(&sum, &own, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return own;
}

int main(int count, char **words)
{
    int rank;
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (IS_EDITED)
        MPI_Barrier(MPI_COMM_WORLD);
    assemble(rank);
    double sum = solve();
    MPI_Finalize();
    return sum < 1;
}
