/* Ends the trace of a process that may be about to die with the calls that it is in. */
#pragma once

#include "job/group.h"

/* Collective on the node. */
void wp_trace_termination_start(const wp_group *node);

/*
 * Saves the buffers and the calls in progress, in a signal handler. The trace goes on if the
 * process does. The node's other ranks get a moment to do so too: a launcher may kill them once one
 * is dead.
 */
void wp_trace_save_at_termination(void);
