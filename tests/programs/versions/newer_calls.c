/* On two ranks, makes each kind of call that the MPI has beyond those of MPI 3.1. */
#include "mpi/common.h"

static int out[4] = {1, 2, 3, 4}, in[4];
static MPI_Request request;

static void run_persistent(void)
{
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
}

#if HAS_MPI_4_CALLS
static void persistent_sum(void)
{
    MPI_Allreduce_init(out, in, 2, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, &request);
    run_persistent();
}

static void partitions(void)
{
    if (rank == 0)
        MPI_Psend_init(out, 2, 2, MPI_INT, 1, 0, WORLD, MPI_INFO_NULL, &request);
    else
        MPI_Precv_init(in, 2, 2, MPI_INT, 0, 0, WORLD, MPI_INFO_NULL, &request);
    MPI_Start(&request);
    if (rank == 0)
        MPI_Pready_range(0, 1, request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
    REQUIRE(rank == 0 || in[3] == 4);
}

static void exchange(void)
{
    MPI_Isendrecv(out, 3, MPI_INT, 1 - rank, 1, in, 3, MPI_INT, 1 - rank, 1, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}
#else
#include <mpi-ext.h>

static void persistent_sum(void)
{
    MPIX_Allreduce_init(out, in, 2, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, &request);
    run_persistent();
}
#endif

#if HAS_MPI_4_1_CALLS
static void buffer_and_inspect(void)
{
    static char room[1024];
    int done = false, index, count, size;
    MPI_Status status;
    void *detached;
    MPI_Comm_attach_buffer(WORLD, room, sizeof room);
    MPI_Irecv(in, 4, MPI_INT, MPI_ANY_SOURCE, 2, WORLD, &request);
    MPI_Bsend(out, 1, MPI_INT, 1 - rank, 2, WORLD);
    MPI_Comm_flush_buffer(WORLD);
    while (!done)
        MPI_Request_get_status_any(1, &request, &index, &done, MPI_STATUS_IGNORE);
    MPI_Request_get_status_all(1, &request, &done, &status);
    MPI_Request_get_status_some(1, &request, &count, &index, &status);
    REQUIRE(done && count == 1 && status.MPI_SOURCE == 1 - rank);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Comm_detach_buffer(WORLD, &detached, &size);
}
#endif

int main(void)
{
    start_mpi(MPI_THREAD_SINGLE);
    persistent_sum();
    REQUIRE(in[1] == 4);
#if HAS_MPI_4_CALLS
    partitions();
    exchange();
#endif
#if HAS_LARGE_COUNTS
    MPI_Bcast_c(out, 4, MPI_INT, 0, WORLD);
#endif
#if HAS_MPI_4_1_CALLS
    buffer_and_inspect();
#endif
    return MPI_Finalize();
}
