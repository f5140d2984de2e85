#include "compat/mpitrace/routines.h"

#include <strings.h>

enum {
    SIZED = WP_ROUTINE_SIZED,
    IO = WP_ROUTINE_IO,
    FROM_ROOT = WP_ROUTINE_FROM_ROOT,
    TO_ROOT = WP_ROUTINE_TO_ROOT,
    WHOLE = WP_ROUTINE_WHOLE,
    ONE_SIDED = WP_ROUTINE_ONE_SIDED,
    PERSISTENT = WP_ROUTINE_PERSISTENT
};

/* clang-format off */
const wp_routine wp_routines[WP_ROUTINE_COUNT] = {
    {WP_MPI_Comm_rank}, {WP_MPI_Comm_size}, {WP_MPI_Send, SIZED}, {WP_MPI_Ssend, SIZED},
    {WP_MPI_Rsend, SIZED}, {WP_MPI_Bsend, SIZED}, {WP_MPI_Isend, SIZED}, {WP_MPI_Issend, SIZED},
    {WP_MPI_Irsend, SIZED}, {WP_MPI_Ibsend, SIZED}, {WP_MPI_Send_init, SIZED | PERSISTENT},
    {WP_MPI_Ssend_init, SIZED | PERSISTENT}, {WP_MPI_Rsend_init, SIZED | PERSISTENT},
    {WP_MPI_Bsend_init, SIZED | PERSISTENT}, {WP_MPI_Recv_init, SIZED | PERSISTENT},
    {WP_MPI_Recv, SIZED}, {WP_MPI_Irecv, SIZED}, {WP_MPI_Sendrecv, SIZED},
    {WP_MPI_Sendrecv_replace, SIZED}, {WP_MPI_Buffer_attach}, {WP_MPI_Buffer_detach},
    {WP_MPI_Probe}, {WP_MPI_Iprobe}, {WP_MPI_Test}, {WP_MPI_Testany}, {WP_MPI_Testall},
    {WP_MPI_Testsome}, {WP_MPI_Wait}, {WP_MPI_Waitany}, {WP_MPI_Waitall}, {WP_MPI_Waitsome},
    {WP_MPI_Start}, {WP_MPI_Startall}, {WP_MPI_Bcast, SIZED | FROM_ROOT},
    {WP_MPI_Ibcast, SIZED | FROM_ROOT}, {WP_MPI_Barrier}, {WP_MPI_Ibarrier},
    {WP_MPI_Reduce, SIZED | TO_ROOT}, {WP_MPI_Ireduce, SIZED | TO_ROOT}, {WP_MPI_Allreduce, SIZED},
    {WP_MPI_Iallreduce, SIZED}, {WP_MPI_Reduce_scatter, SIZED | WHOLE},
    {WP_MPI_Ireduce_scatter, SIZED | WHOLE}, {WP_MPI_Reduce_scatter_block, SIZED},
    {WP_MPI_Ireduce_scatter_block, SIZED}, {WP_MPI_Gather, SIZED | TO_ROOT},
    {WP_MPI_Igather, SIZED | TO_ROOT}, {WP_MPI_Gatherv, SIZED | TO_ROOT},
    {WP_MPI_Igatherv, SIZED | TO_ROOT}, {WP_MPI_Scan, SIZED}, {WP_MPI_Iscan, SIZED},
    {WP_MPI_Exscan, SIZED}, {WP_MPI_Iexscan, SIZED}, {WP_MPI_Allgather, SIZED},
    {WP_MPI_Neighbor_allgather, SIZED}, {WP_MPI_Iallgather, SIZED},
    {WP_MPI_Ineighbor_allgather, SIZED}, {WP_MPI_Allgatherv, SIZED},
    {WP_MPI_Neighbor_allgatherv, SIZED}, {WP_MPI_Iallgatherv, SIZED},
    {WP_MPI_Ineighbor_allgatherv, SIZED}, {WP_MPI_Scatter, SIZED | FROM_ROOT},
    {WP_MPI_Iscatter, SIZED | FROM_ROOT}, {WP_MPI_Scatterv, SIZED | FROM_ROOT},
    {WP_MPI_Iscatterv, SIZED | FROM_ROOT}, {WP_MPI_Alltoall, SIZED},
    {WP_MPI_Neighbor_alltoall, SIZED}, {WP_MPI_Ialltoall, SIZED},
    {WP_MPI_Ineighbor_alltoall, SIZED}, {WP_MPI_Alltoallv, SIZED},
    {WP_MPI_Neighbor_alltoallv, SIZED}, {WP_MPI_Ialltoallv, SIZED},
    {WP_MPI_Ineighbor_alltoallv, SIZED}, {WP_MPI_Alltoallw, SIZED},
    {WP_MPI_Neighbor_alltoallw, SIZED}, {WP_MPI_Ialltoallw, SIZED},
    {WP_MPI_Ineighbor_alltoallw, SIZED}, {WP_MPI_Accumulate, SIZED | ONE_SIDED},
    {WP_MPI_Fetch_and_op, SIZED | ONE_SIDED}, {WP_MPI_Get, SIZED | ONE_SIDED},
    {WP_MPI_Get_accumulate, SIZED | ONE_SIDED}, {WP_MPI_Put, SIZED | ONE_SIDED},
    {WP_MPI_Raccumulate, SIZED | ONE_SIDED}, {WP_MPI_Rget, SIZED | ONE_SIDED},
    {WP_MPI_Rget_accumulate, SIZED | ONE_SIDED}, {WP_MPI_Rput, SIZED | ONE_SIDED},
    {WP_MPI_Win_allocate, SIZED}, {WP_MPI_Win_allocate_shared, SIZED}, {WP_MPI_Win_attach, SIZED},
    {WP_MPI_Win_complete}, {WP_MPI_Win_create, SIZED}, {WP_MPI_Win_create_dynamic},
    {WP_MPI_Win_detach}, {WP_MPI_Win_fence}, {WP_MPI_Win_flush}, {WP_MPI_Win_flush_all},
    {WP_MPI_Win_flush_local}, {WP_MPI_Win_flush_local_all}, {WP_MPI_Win_free}, {WP_MPI_Win_lock},
    {WP_MPI_Win_lock_all}, {WP_MPI_Win_post}, {WP_MPI_Win_start}, {WP_MPI_Win_sync},
    {WP_MPI_Win_test}, {WP_MPI_Win_unlock}, {WP_MPI_Win_unlock_all}, {WP_MPI_Win_wait},
    {WP_MPI_File_close, IO}, {WP_MPI_File_delete, IO}, {WP_MPI_File_iread, SIZED | IO},
    {WP_MPI_File_iread_at, SIZED | IO}, {WP_MPI_File_iread_shared, SIZED | IO},
    {WP_MPI_File_iwrite, SIZED | IO}, {WP_MPI_File_iwrite_at, SIZED | IO},
    {WP_MPI_File_iwrite_shared, SIZED | IO}, {WP_MPI_File_open, IO}, {WP_MPI_File_preallocate, IO},
    {WP_MPI_File_read, SIZED | IO}, {WP_MPI_File_read_all, SIZED | IO},
    {WP_MPI_File_read_all_begin, SIZED | IO}, {WP_MPI_File_read_all_end, IO},
    {WP_MPI_File_read_at, SIZED | IO}, {WP_MPI_File_read_at_all, SIZED | IO},
    {WP_MPI_File_read_at_all_begin, SIZED | IO}, {WP_MPI_File_read_at_all_end, IO},
    {WP_MPI_File_read_ordered, SIZED | IO}, {WP_MPI_File_read_ordered_begin, SIZED | IO},
    {WP_MPI_File_read_ordered_end, IO}, {WP_MPI_File_read_shared, SIZED | IO},
    {WP_MPI_File_seek, IO}, {WP_MPI_File_seek_shared, IO}, {WP_MPI_File_set_view, IO},
    {WP_MPI_File_sync, IO}, {WP_MPI_File_write, SIZED | IO}, {WP_MPI_File_write_all, SIZED | IO},
    {WP_MPI_File_write_all_begin, SIZED | IO}, {WP_MPI_File_write_all_end, IO},
    {WP_MPI_File_write_at, SIZED | IO}, {WP_MPI_File_write_at_all, SIZED | IO},
    {WP_MPI_File_write_at_all_begin, SIZED | IO}, {WP_MPI_File_write_at_all_end, IO},
    {WP_MPI_File_write_ordered, SIZED | IO}, {WP_MPI_File_write_ordered_begin, SIZED | IO},
    {WP_MPI_File_write_ordered_end, IO}, {WP_MPI_File_write_shared, SIZED | IO},
};
/* clang-format on */

int16_t wp_routine_of[WP_CALL_COUNT];

void wp_routines_index(void)
{
    for (int call = 0; call < WP_CALL_COUNT; call++)
        wp_routine_of[call] = WP_NONE;
    for (int routine = 0; routine < WP_ROUTINE_COUNT; routine++)
        wp_routine_of[wp_routines[routine].call] = (int16_t)routine;
    for (int call = 0; call < WP_CALL_COUNT; call++)
        wp_routine_of[call] = wp_routine_of[wp_calls[call].plain];
}

int wp_call_named(const char *name)
{
    const size_t prefix = sizeof "MPI_" - 1;
    if (strncasecmp(name, "MPI_", prefix) == 0)
        name += prefix;
    for (int call = 0; call < WP_CALL_COUNT; call++)
        if (strcasecmp(name, wp_calls[call].name + prefix) == 0)
            return call;
    return WP_NONE;
}
