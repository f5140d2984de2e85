/* Another PMPI tool, whose start stalls on rank 1. */
#include <mpi.h>
#include <unistd.h>

int MPI_Init_thread(int *count, char ***arguments, int required, int *provided)
{
    int rank = 0, error = PMPI_Init_thread(count, arguments, required, provided);
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 1)
        sleep(3);
    return error;
}
