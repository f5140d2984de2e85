/* Makes, uses and frees each kind of MPI object, on any number of ranks from 2 to MOST_RANKS. */
#include "common.h"

enum { MOST_RANKS = 32, TAG = 3 };

static int given[2 * MOST_RANKS], taken[2 * MOST_RANKS];
static int before, after; /* the neighbours in a ring */
static MPI_Datatype pair;

static void use_communicator(MPI_Comm comm)
{
    MPI_Request request;
    MPI_Barrier(comm);
    MPI_Allreduce(given, taken, 1, MPI_INT, MPI_SUM, comm);
    MPI_Ialltoall(given, 1, pair, taken, 1, pair, comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Comm_free(&comm);
}

static void use_rooted(MPI_Comm comm)
{
    MPI_Request request;
    MPI_Bcast(given, 1, pair, 0, comm);
    MPI_Scan(given, taken, 1, MPI_INT, MPI_SUM, comm);
    MPI_Igather(given, 1, pair, taken, 1, pair, 0, comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    use_communicator(comm);
}

static void use_topology(MPI_Comm comm)
{
    MPI_Neighbor_allgather(given, 1, pair, taken, 1, pair, comm);
    use_communicator(comm);
}

static void communicators(void)
{
    MPI_Comm made, merged;
    MPI_Request request;
    MPI_Group everyone;
    int one = 1;
    use_rooted(reversed_world());
    MPI_Comm_dup(WORLD, &made);
    use_rooted(made);
    MPI_Comm_idup(WORLD, &made, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    use_rooted(made);
    MPI_Comm_split(WORLD, rank == 0, 0, &made);
    use_rooted(made);
    MPI_Comm_group(WORLD, &everyone);
    MPI_Comm_create_group(WORLD, everyone, TAG, &made);
    MPI_Group_free(&everyone);
    use_rooted(made);
    MPI_Cart_create(WORLD, 1, &ranks, &one, 0, &made);
    use_topology(made);
    MPI_Dist_graph_create_adjacent(WORLD, 1, &before, &one, 1, &after, &one, MPI_INFO_NULL, 0,
                                   &made);
    use_topology(made);
    made = evens_and_odds();
    MPI_Intercomm_merge(made, rank % 2, &merged);
    use_communicator(made);
    use_rooted(merged);
}

static void requests(void)
{
    MPI_Request both[2];
    MPI_Message message;
    MPI_Recv_init(taken, 1, pair, MPI_ANY_SOURCE, TAG, WORLD, &both[0]);
    MPI_Ssend_init(given, 1, pair, after, TAG, WORLD, &both[1]);
    for (int round = 0; round < 2; round++) {
        MPI_Startall(2, both);
        MPI_Waitall(2, both, MPI_STATUSES_IGNORE);
    }
    MPI_Request_free(&both[0]);
    MPI_Request_free(&both[1]);

    MPI_Isend(given, 1, pair, after, TAG + 1, WORLD, &both[0]);
    MPI_Request_free(&both[0]);
    MPI_Mprobe(before, TAG + 1, WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(taken, 1, pair, &message, MPI_STATUS_IGNORE);

    MPI_Irecv(taken, 1, pair, before, TAG + 2, WORLD, &both[0]);
    MPI_Cancel(&both[0]);
    MPI_Wait(&both[0], MPI_STATUS_IGNORE);
#if HAS_MPI_4_CALLS
    MPI_Allreduce_init(given, taken, 1, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, &both[0]);
    MPI_Start(&both[0]);
    MPI_Wait(&both[0], MPI_STATUS_IGNORE);
    MPI_Request_free(&both[0]);
#endif
}

static MPI_Group group_of(int member)
{
    MPI_Group everyone, group;
    MPI_Comm_group(WORLD, &everyone);
    MPI_Group_incl(everyone, 1, &member, &group);
    MPI_Group_free(&everyone);
    return group;
}

static void windows(void)
{
    MPI_Win window;
    int *base;
    MPI_Group origin = group_of(before), target = group_of(after);
    MPI_Win_allocate(2 * sizeof *base, sizeof *base, MPI_INFO_NULL, WORLD, &base, &window);
    MPI_Win_fence(0, window);
    MPI_Put(given, 1, pair, after, 0, 1, pair, window);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);

    MPI_Win_post(origin, 0, window);
    MPI_Win_start(target, 0, window);
    MPI_Put(given, 1, pair, after, 0, 1, pair, window);
    MPI_Win_complete(window);
    MPI_Win_wait(window);
    MPI_Barrier(WORLD);

    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
    MPI_Get(taken, 1, pair, 0, 0, 1, pair, window);
    MPI_Win_unlock(0, window);
    MPI_Win_free(&window);
    MPI_Group_free(&origin);
    MPI_Group_free(&target);
}

static void files(void)
{
    MPI_File file;
    MPI_Request request;
    int mode = MPI_MODE_CREATE | MPI_MODE_RDWR;
    REQUIRE(MPI_File_open(WORLD, "pairs", mode, MPI_INFO_NULL, &file) == MPI_SUCCESS);
    MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL);
    MPI_File_set_view(file, 0, pair, pair, "native", MPI_INFO_NULL);
    MPI_File_write_at_all(file, rank, given, 1, pair, MPI_STATUS_IGNORE);
    MPI_File_read_at_all_begin(file, rank, taken, 1, pair);
    MPI_File_read_at_all_end(file, taken, MPI_STATUS_IGNORE);
    MPI_File_iwrite_at_all(file, rank, given, 1, pair, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

int main(void)
{
    start_mpi(MPI_THREAD_SINGLE);
    REQUIRE(ranks >= 2 && ranks <= MOST_RANKS);
    before = (rank + ranks - 1) % ranks;
    after = (rank + 1) % ranks;
    MPI_Type_contiguous(2, MPI_INT, &pair);
    MPI_Type_commit(&pair);
    communicators();
    requests();
    windows();
    files();
    MPI_Type_free(&pair);
    return MPI_Finalize();
}
