/* The calls that look at several requests, and leave them as they are. */
#pragma once

#include "sources/mpi/calls/completion.h"

/* Those are complete that `indices` lists, or else the first `count`; none if that is undefined. */
static inline void wp_requests_inspected(wp_call *call, const MPI_Request *handles, int count,
                                         const int *indices)
{
    for (int i = 0; count != MPI_UNDEFINED && i < count; i++) {
        int index = indices ? indices[i] : i, done = false;
        /* The program may have ignored the statuses. */
        MPI_Status status;
        if (index != MPI_UNDEFINED &&
            PMPI_Request_get_status(handles[index], &done, &status) == MPI_SUCCESS)
            wp_request_inspected(call, handles[index], &done, &status);
    }
}
