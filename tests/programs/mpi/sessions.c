/* Never calls MPI_Init. With an argument, it also opens and closes a second session meanwhile. */
#include "waits.h"

#if HAS_MPI_4_CALLS
static MPI_Comm open_session(MPI_Session *session, const char *name)
{
    MPI_Group group;
    MPI_Comm comm;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, session);
    MPI_Group_from_session_pset(*session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, name, MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Group_free(&group);
    return comm;
}

static void pass(int from, MPI_Comm comm)
{
    int value = from;
    if (rank == from) {
        paper_work(100);
        paper_reach("sent.%d", from);
        MPI_Send(&value, 1, MPI_INT, 1 - from, 0, comm);
    } else {
        MPI_Recv(&value, 1, MPI_INT, from, 0, comm, MPI_STATUS_IGNORE);
        paper_await("sent.%d", from);
    }
}

int main(int count, char **arguments)
{
    MPI_Session first, second;
    MPI_Comm comm = open_session(&first, "first");
    (void)arguments;
    MPI_Comm_rank(comm, &rank);
    paper_begin(rank);
    if (count > 1) {
        MPI_Comm other = open_session(&second, "second");
        pass(0, other);
        MPI_Comm_free(&other);
        MPI_Session_finalize(&second);
    } else {
        pass(0, comm);
    }
    pass(1, comm);
    paper_work(rank == 0 ? 100 : 0);
    MPI_Comm_free(&comm);
    paper_end();
    return MPI_Session_finalize(&first);
}
#endif
