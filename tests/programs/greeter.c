/* Rank 0 hears from every other rank and says so. The argument is its exit status, or "crash". */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank, size;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    char greeting[100] = "hello";
    if (rank != 0)
        MPI_Send(greeting, sizeof greeting, MPI_CHAR, 0, 0, MPI_COMM_WORLD);
    for (int peer = 1; rank == 0 && peer < size; peer++) {
        MPI_Recv(greeting, sizeof greeting, MPI_CHAR, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        printf("%s from %d\n", greeting, peer);
    }
    const char *ending = rank == 0 && argc > 1 ? argv[1] : "0";
    if (strcmp(ending, "crash") == 0)
        raise(SIGKILL);
    MPI_Finalize();
    return (int)strtol(ending, NULL, 10);
}
