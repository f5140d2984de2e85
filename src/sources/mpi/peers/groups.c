#include "sources/mpi/peers/groups.h"

#include <limits.h>
#include <sched.h>

/* Tag 0 on the world is for chains. */
enum { GROUP_TAG = 1, PIECE_BYTES = 1 << 30 };

static MPI_Comm node_comm = MPI_COMM_NULL, leaders_comm = MPI_COMM_NULL;

static MPI_Comm comm_of(const wp_group *group)
{
    return *(const MPI_Comm *)group->handle;
}

void wp_wait_sleeping(MPI_Request *request, bool (*work)(void))
{
    int64_t begin_ns = wp_monotonic_ns();
    for (int done = 0; PMPI_Test(request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done;) {
        if (work && work())
            begin_ns = wp_monotonic_ns();
        int64_t waited_ns = wp_monotonic_ns() - begin_ns;
        if (waited_ns > 200 * WP_NS_PER_US)
            wp_sleep_ns(WP_MIN(waited_ns / 16, 500 * WP_NS_PER_US));
        else if (work)
            sched_yield();
    }
}

static void barrier(const wp_group *group)
{
    MPI_Request request;
    PMPI_Ibarrier(comm_of(group), &request);
    wp_wait_sleeping(&request, NULL);
}

static void broadcast(const wp_group *group, void *data, size_t size)
{
    PMPI_Bcast(data, (int)size, MPI_BYTE, 0, comm_of(group));
}

static void gather(const wp_group *group, const void *mine, void *all, size_t size)
{
    PMPI_Gather(mine, (int)size, MPI_BYTE, all, (int)size, MPI_BYTE, 0, comm_of(group));
}

static void maximum(const wp_group *group, int64_t *values, size_t count)
{
    PMPI_Allreduce(MPI_IN_PLACE, values, (int)count, MPI_INT64_T, MPI_MAX, comm_of(group));
}

static void send_to(const wp_group *group, const void *data, size_t size, int to)
{
    for (size_t done = 0; done < size; done += PIECE_BYTES)
        PMPI_Send((const char *)data + done, (int)WP_MIN(size - done, (size_t)PIECE_BYTES),
                  MPI_BYTE, to, GROUP_TAG, comm_of(group));
}

static void receive_from(const wp_group *group, void *data, size_t size, int from)
{
    for (size_t done = 0; done < size; done += PIECE_BYTES)
        PMPI_Recv((char *)data + done, (int)WP_MIN(size - done, (size_t)PIECE_BYTES), MPI_BYTE,
                  from, GROUP_TAG, comm_of(group), MPI_STATUS_IGNORE);
}

static wp_group group_of(const MPI_Comm *comm)
{
    static const wp_group_operations operations = {barrier, broadcast, gather,
                                                   maximum, send_to,   receive_from};
    wp_group group = {.ops = &operations, .handle = comm};
    if (*comm != MPI_COMM_NULL) {
        PMPI_Comm_rank(*comm, &group.rank);
        PMPI_Comm_size(*comm, &group.size);
    }
    return group;
}

/* A colour has 31 bits, which two of a few thousand nodes may share; so it takes two. */
static void split_by_node(MPI_Comm world, uint64_t identity)
{
    MPI_Comm similar;
    PMPI_Comm_split(world, (int)(identity & INT_MAX), 0, &similar);
    PMPI_Comm_split(similar, (int)(identity >> 33), 0, &node_comm);
    PMPI_Comm_free(&similar);
}

void wp_groups_open(MPI_Comm world)
{
    wp_mpi.world = world;
    PMPI_Comm_set_errhandler(world, MPI_ERRORS_RETURN);
    wp_this_job.world = group_of(&wp_mpi.world);
    wp_mpi.rank = wp_this_job.world.rank;

    uint64_t identity = wp_job_node_identity();
    int64_t extremes[] = {(int64_t)identity, ~(int64_t)identity};
    maximum(&wp_this_job.world, extremes, WP_COUNT_OF(extremes));
    if (extremes[0] == ~extremes[1]) {
        wp_this_job.node = wp_this_job.world;
        wp_this_job.leaders = wp_group_alone;
        return;
    }
    split_by_node(world, identity);
    wp_this_job.node = group_of(&node_comm);
    PMPI_Comm_split(world, wp_this_job.node.rank == 0 ? 0 : MPI_UNDEFINED, 0, &leaders_comm);
    wp_this_job.leaders = group_of(&leaders_comm);
}

void wp_groups_close(void)
{
    MPI_Comm *comms[] = {&leaders_comm, &node_comm, &wp_mpi.world};
    for (size_t i = 0; i < WP_COUNT_OF(comms); i++)
        if (*comms[i] != MPI_COMM_NULL)
            PMPI_Comm_free(comms[i]);
}
