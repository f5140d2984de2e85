/* Ends the trace of a process that may be about to die with the calls that it is in. */
#pragma once

#include "job/group.h"

/* Collective on the node. */
void wp_trace_termination_start(const wp_group *node);

/*
 * Saves the buffers and the calls in progress. The trace goes on if the process does. Both are safe
 * in a signal handler.
 */
void wp_trace_save_so_far(void);
/* Also gives the node's other ranks a moment to do so: a launcher may kill them once one is dead.
 */
void wp_trace_save_at_termination(void);
