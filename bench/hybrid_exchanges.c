/*
 * As exchanges.c, with what is hardest for the exports: a parallel region before each exchange, two
 * requests, and a new tag each time.
 */
#include <mpi.h>
#include <stdlib.h>

static volatile int touched;

int main(int count, char **words)
{
    int level, rank, ranks, received, *last_tag, found;
    MPI_Init_thread(&count, &words, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &last_tag, &found);
    for (long left = count > 1 ? strtol(words[1], NULL, 10) : 0; left > 0; left--) {
#pragma omp parallel
        touched = 1;
        int tag = (int)(left % *last_tag);
        MPI_Request requests[2];
        MPI_Irecv(&received, 1, MPI_INT, (rank + ranks - 1) % ranks, tag, MPI_COMM_WORLD, requests);
        MPI_Isend(&rank, 1, MPI_INT, (rank + 1) % ranks, tag, MPI_COMM_WORLD, requests + 1);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    MPI_Finalize();
    return 0;
}
