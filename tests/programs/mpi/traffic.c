/* Usage: traffic pingpong|reductions STEPS. It does nothing between its calls. */
#include "common.h"

int main(int count, char **words)
{
    REQUIRE(count == 3);
    start_mpi(MPI_THREAD_SINGLE);
    bool reduces = strcmp(words[1], "reductions") == 0;
    int value = 0;
    for (long step = strtol(words[2], NULL, 10); step > 0; step--) {
        if (reduces)
            MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, WORLD);
        else if (step % 2 == rank)
            MPI_Send(&value, 1, MPI_INT, 1 - rank, 0, WORLD);
        else
            MPI_Recv(&value, 1, MPI_INT, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
    }
    return MPI_Finalize();
}
