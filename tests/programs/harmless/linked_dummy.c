/* Linked with dummy_mpi.c: with -DWITH_MPI behind a real MPI, and otherwise instead of one. */
#include <stdio.h>

void mpi_barrier_(int *mark);

#ifdef WITH_MPI
#include <mpi.h>

int main(void)
{
    int mark = 0;
    mpi_barrier_(&mark);
    MPI_Init(NULL, NULL);
    mpi_barrier_(&mark);
    MPI_Barrier(MPI_COMM_WORLD);
    printf("%d\n", mark);
    return MPI_Finalize();
}
#else
int MPI_Init(int *mark), MPI_Finalize(int *mark);

int main(void)
{
    int mark = 0;
    MPI_Init(&mark);
#pragma omp parallel num_threads(2)
#pragma omp critical
    mpi_barrier_(&mark);
    MPI_Finalize(&mark);
    printf("%d\n", mark);
    return 0;
}
#endif
