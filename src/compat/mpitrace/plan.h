/* What mpitrace's settings mean for one rank of one job. */
#pragma once

#include "compat/mpitrace/routines.h"
#include "compat/mpitrace/settings.h"

/* In nanoseconds after MPI_Init. Without `is_set` it holds all time. */
typedef struct {
    bool is_set;
    int64_t begin_ns, end_ns;
} wp_time_window;

typedef struct {
    bool has_save_list;
    bool is_listed; /* rank 0, or a rank of SAVE_LIST, or any under SAVE_ALL_TASKS */
    bool has_barriers;
    bool barrier_before[WP_CALL_COUNT];
    bool untraced[WP_ROUTINE_COUNT];
    wp_time_window profile_window, trace_window;
    int first_traced_rank, last_traced_rank;
} wp_mpitrace_plan;

bool wp_mpitrace_wants_profile(void);
bool wp_mpitrace_wants_trace(void);
bool wp_mpitrace_wants_anything(void);

/* Complains once for each setting that is wrong in whole or part. `complain` may be NULL. */
void wp_mpitrace_plan_make(wp_mpitrace_plan *plan, int rank, int ranks, wp_complaint *complain,
                           void *context);
