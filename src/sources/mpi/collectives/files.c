#include "sources/mpi/collectives/files.h"

static wp_map members_by_file;

static bool remember(MPI_File file, wp_comm *members)
{
    WP_LOCKED;
    return members && wp_map_put(&members_by_file, WP_HANDLE_KEY(file), members);
}

void wp_file_opened(wp_call *call, wp_collective *collective, const MPI_File *file)
{
    wp_collective_end(call, collective);
    if (call->error != MPI_SUCCESS || !remember(*file, collective->comm))
        wp_comm_release_copy(collective->comm);
}

wp_comm *wp_file_members(MPI_File file)
{
    WP_LOCKED;
    return wp_map_get(&members_by_file, WP_HANDLE_KEY(file));
}

wp_comm *wp_file_closing(const MPI_File *file)
{
    WP_LOCKED;
    return file ? wp_map_remove(&members_by_file, WP_HANDLE_KEY(*file)) : NULL;
}

void wp_file_closed(wp_call *call, wp_collective *collective)
{
    wp_collective_end(call, collective);
    wp_comm_release_copy(collective->comm);
}
