/* Spawns one copy of itself, and talks to it over the inter-communicator and a merged one. */
#include "common.h"

int main(int count, char **arguments)
{
    MPI_Comm parent, family, merged, copy;
    int value = 0, one = 1, total;
    (void)count;
    start_mpi(MPI_THREAD_SINGLE);
    MPI_Comm_get_parent(&parent);
    bool is_child = parent != MPI_COMM_NULL;
    family = parent;
    if (!is_child) {
        MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
        if (MPI_Comm_spawn(arguments[0], MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, WORLD, &family,
                           MPI_ERRCODES_IGNORE) != MPI_SUCCESS) {
            puts("this MPI cannot spawn");
            return MPI_Finalize();
        }
    }
    if (is_child) {
        value = 42;
        MPI_Ssend(&value, 1, MPI_INT, 0, 0, family);
    } else if (rank == 0) {
        MPI_Recv(&value, 1, MPI_INT, 0, 0, family, MPI_STATUS_IGNORE);
    }
    MPI_Intercomm_merge(family, is_child, &merged);
    MPI_Comm_dup(merged, &copy);
    MPI_Allreduce(&one, &total, 1, MPI_INT, MPI_SUM, copy);
    if (!is_child && rank == 0)
        printf("the child sent %d, and we are %d\n", value, total);
    MPI_Comm_free(&copy);
    MPI_Comm_free(&merged);
    MPI_Comm_disconnect(&family);
    return MPI_Finalize();
}
