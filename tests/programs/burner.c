/* Sleeps, burns a core between two barriers, and sleeps again. It makes the file "running" first.
 */
#include "paper.h"

#include <mpi.h>

int main(void)
{
    MPI_Init(NULL, NULL);
    FILE *mark = fopen("running", "w");
    if (!mark || fclose(mark))
        return 1;
    paper_sleep(400);
    MPI_Barrier(MPI_COMM_WORLD);
    for (double end_s = paper_now_s() + 0.4; paper_now_s() < end_s;)
        continue;
    MPI_Barrier(MPI_COMM_WORLD);
    paper_sleep(400);
    MPI_Finalize();
    return 0;
}
