/*
 * Finds out whether every rank has wattpath. If one has not, it would never answer the others, or
 * take their messages for the program's.
 */
#pragma once

#include "sources/mpi/presence/presence.h"

/*
 * At the end of the call in which the ranks have met. All ranks that have wattpath get the same
 * answer, and if it is false, one of them has said why. `rank` and `size` are those in the job.
 */
bool wp_all_are_present(wp_presence first_call, int rank, int size);
