/* The members of a window or a file, which may outlive the communicator that it was made on. */
#pragma once

#include "adapters/mpi/collectives.h"

#define WP_SHADOW(handle)                                                                          \
    wp_collective collective;                                                                      \
    wp_shadow_begin(call, &collective, handle)

/* Collective, before the call that makes it. Begins a meeting of the members. */
void wp_shadow_begin(wp_call *call, wp_collective *meeting, MPI_Comm handle);

/* Collective, without the lock. `members` may be NULL. */
void wp_shadow_free(wp_comm *members);
