#include "adapters/mpi/shadows.h"

static wp_comm *copy_members(MPI_Comm handle)
{
    WP_LOCKED;
    wp_comm *parent = wp_comm_find(handle);
    return parent && !parent->is_inter ? wp_comm_copy(parent) : NULL;
}

void wp_shadow_begin(wp_call *call, wp_collective *meeting, MPI_Comm handle)
{
    wp_comm *members = copy_members(handle);
    /* Unlike MPI_Comm_dup, this runs none of the program's attribute callbacks. */
    if (members && members->tracked && wp_mpi.chains && wp_needs_twins(members) &&
        PMPI_Comm_create(handle, members->group, &members->handle) == MPI_SUCCESS)
        PMPI_Comm_set_errhandler(members->handle, MPI_ERRORS_RETURN);
    wp_meeting_begin(call, meeting, members);
}

void wp_shadow_free(wp_comm *members)
{
    if (members && members->handle != MPI_COMM_NULL)
        PMPI_Comm_free(&members->handle);
    WP_LOCKED;
    wp_comm_release(members);
}
