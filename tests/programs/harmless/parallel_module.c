/* Uses a real MPI. Each solve is one MPI_Allreduce, and gives the number of ranks. */
#include <mpi.h>
#include <stddef.h>

int begin(int *result)
{
    return *result = MPI_Init(NULL, NULL);
}

int solve(int *result)
{
    return MPI_Allreduce(&(int){1}, result, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}

int end(int *result)
{
    return *result = MPI_Finalize();
}
