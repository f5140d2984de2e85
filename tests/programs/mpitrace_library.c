/* An MPI call from inside a shared library. */
#include <mpi.h>

int meet_in_library(void);

int meet_in_library(void)
{
    return MPI_Barrier(MPI_COMM_WORLD) == MPI_SUCCESS; /* place: library */
}
