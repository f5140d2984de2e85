/*
 * The ranks work in turn, so all work is on the critical path. In the second round the last rank
 * works after each of the others, and so gets a quarter in small pieces. Each prints its work.
 */
#include "threads/sleeps.h"

#include <mpi.h>

static int rank, ranks, baton_at;

static void hand_to(int next)
{
    if (rank == baton_at && next != rank)
        MPI_Send(NULL, 0, MPI_BYTE, next, 0, MPI_COMM_WORLD);
    if (rank == next && baton_at != rank)
        MPI_Recv(NULL, 0, MPI_BYTE, baton_at, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    baton_at = next;
}

int main(int count, char **words)
{
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    long milliseconds = strtol(words[1], NULL, 10);
    for (int round = 0; round < 2; round++)
        for (int light = 0; light < ranks - 1; light++)
            for (int turn = 0; turn <= round; turn++) {
                hand_to(turn ? ranks - 1 : light);
                if (rank == baton_at)
                    work(round ? milliseconds : 2 * milliseconds);
            }
    printf("%d %.6f\n", rank, 1e-9 * (double)slept_ns);
    return MPI_Finalize();
}
