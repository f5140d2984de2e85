/* Neighbouring ranks exchange one number as often as the argument says, in three calls each. */
#include <mpi.h>
#include <stdlib.h>

int main(int count, char **words)
{
    int rank, ranks, received;
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (long left = count > 1 ? strtol(words[1], NULL, 10) : 0; left > 0; left--) {
        MPI_Request request;
        MPI_Irecv(&received, 1, MPI_INT, (rank + ranks - 1) % ranks, 0, MPI_COMM_WORLD, &request);
        MPI_Send(&rank, 1, MPI_INT, (rank + 1) % ranks, 0, MPI_COMM_WORLD);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Finalize();
    return 0;
}
