/* With an argument, it names a region that is too long. It ends once the file "hold" is gone. */
#include <mpi.h>
#include <string.h>
#include <unistd.h>
#include <wattpath.h>

int main(int count, char **words)
{
    MPI_Init(&count, &words);
    char name[400] = "";
    memset(name, 'x', sizeof name - 1);
    if (count > 1)
        wattpath_region_begin(name);
    MPI_Barrier(MPI_COMM_WORLD);
    while (access("hold", F_OK) == 0)
        usleep(10000);
    return MPI_Finalize();
}
