/*
 * Finds out whether every rank has wattpath. If one has not, it would never answer the others, or
 * take their messages for the program's.
 */
#pragma once

#include "adapters/mpi/state.h"

/* Before MPI starts. */
void wp_roll_call_begin(void);

/* Once MPI has started. If it is false, one rank has said so. `world` holds all ranks. */
bool wp_roll_call(MPI_Comm world);

/* Once all ranks are known to have taken it. */
void wp_roll_call_end(void);
