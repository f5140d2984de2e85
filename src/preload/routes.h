/*
 * Calls that come by another way than an MPI name: by a PMPI name, or through the MPI's own table
 * of symbols. They are the program's unless the MPI, wattpath or a tool behind it makes them.
 */
#pragma once

#include "sources/mpi/interface/backend.h"

typedef struct {
    const void *caller, *frame;
} wp_origin;

bool wp_is_programs_call(wp_origin origin);

/* Where a call's wrapper goes on to, if the next definition is not the MPI's own function. */
typedef struct {
    wp_entry_point next, profiled; /* the second is the MPI's PMPI function */
} wp_onward_call;

extern wp_onward_call wp_onward[WP_CALL_COUNT];

/* Before the wrapper of such a call: it was meant for the MPI, not for a tool behind wattpath. */
void wp_skip_tools(wp_call_id call);

/* Around the step from a wrapper to the next definition. */
typedef struct {
    wp_entry_point function;
    const void *outer_frame;
} wp_onward_step;

wp_onward_step wp_onward_begin(wp_call_id call);
void wp_onward_end(const void *outer_frame);
