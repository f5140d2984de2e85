/* The job's groups, on communicators of wattpath's own. */
#pragma once

#include "sources/mpi/peers/state.h"

/* Collective. Takes over `world`, and fills in wp_mpi's world and wp_this_job's groups. */
void wp_groups_open(MPI_Comm world);
void wp_groups_close(void);

/*
 * Leaves a shared core to the late ranks. `work` may be NULL; it runs meanwhile, and says whether
 * it had anything to do.
 */
void wp_wait_sleeping(MPI_Request *request, bool (*work)(void));
