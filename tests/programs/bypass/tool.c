/* Another PMPI tool. It prints how many reductions it has seen. */
#include <mpi.h>
#include <stdio.h>

static int reductions;

#ifndef LEAVES_INIT
int MPI_Init(int *count, char ***words)
{
    return PMPI_Init(count, words);
}
#endif

int MPI_Allreduce(const void *in, void *out, int count, MPI_Datatype type, MPI_Op operation,
                  MPI_Comm comm)
{
    reductions++;
    return PMPI_Allreduce(in, out, count, type, operation, comm);
}

int MPI_Finalize(void)
{
#ifdef TALKS
    PMPI_Barrier(MPI_COMM_WORLD);
#endif
    fprintf(stderr, "the tool saw %d\n", reductions);
    return PMPI_Finalize();
}
