#include "sources/mpi/calls/stands.h"

/* An MPI may give one handle to all sends that are over at once, as one to nobody is. */
static uint64_t find_completed_handle(void)
{
    MPI_Request sends[] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    for (size_t i = 0; i < WP_COUNT_OF(sends); i++)
        PMPI_Isend(NULL, 0, MPI_BYTE, MPI_PROC_NULL, 0, wp_mpi.world, &sends[i]);
    uint64_t shared = sends[0] == sends[1] ? WP_HANDLE_KEY(sends[0]) : 0;
    for (size_t i = 0; i < WP_COUNT_OF(sends); i++)
        PMPI_Wait(&sends[i], MPI_STATUS_IGNORE);
    return shared;
}

void wp_stands_start(void)
{
    wp_noted_requests *noted = &wp_recorder.ledger->requests;
    WP_POKE(noted->any_source, MPI_ANY_SOURCE);
    WP_POKE(noted->completed, find_completed_handle());
}

void wp_stand_in_last_call(wp_call_id id, const void *caller)
{
    if (!wp_is_measuring() || !wp_this_thread)
        return;
    wp_stand *stand = &wp_this_thread->stand;
    int64_t clock_ns = wp_clock_now_ns(&wp_recorder.clock);
    wp_stand_leave(stand, clock_ns);
    WP_POKE(stand->counted_from_ns, WP_NOT_COUNTED);
    wp_stand_wait(stand, id, caller, clock_ns);
}

void wp_stand_after_last_call(void)
{
    if (wp_is_measuring() && wp_this_thread)
        wp_stand_leave(&wp_this_thread->stand, wp_clock_now_ns(&wp_recorder.clock));
}

/* The map holds no NULL, so it has each world rank plus 2. */
static int32_t translate(wp_comm *comm, int rank)
{
    if (rank < 0)
        return rank;
    if (!comm || rank >= comm->peer_count)
        return WP_FOREIGN_RANK;
    intptr_t kept = (intptr_t)wp_map_get(&comm->world_ranks, (uint64_t)rank);
    if (WP_UNLIKELY(!kept)) {
        kept = wp_world_rank_in(comm->group, rank) + 2;
        wp_map_put(&comm->world_ranks, (uint64_t)rank, (void *)kept);
    }
    return kept - 2 == WP_NONE ? WP_FOREIGN_RANK : (int32_t)(kept - 2);
}

wp_world_ranks wp_translate_ranks(MPI_Comm handle, int first, int second)
{
    if (!wp_mpi.keeps_ledger)
        return (wp_world_ranks){WP_FOREIGN_RANK, WP_FOREIGN_RANK, 0};
    WP_LOCKED;
    wp_comm *comm = wp_comm_look_up(handle);
    int size = comm ? comm->size + (comm->is_inter ? comm->peer_count : 0) : 0;
    return (wp_world_ranks){translate(comm, first), translate(comm, second), size};
}
