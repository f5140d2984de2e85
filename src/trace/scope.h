/* What a thread enters and leaves besides MPI calls: functions, named regions, OpenMP constructs.
 */
#pragma once

#include <stdint.h>

/* Traces store these numbers, so they never change. */
typedef enum {
    WP_TRACE_OTHER_SCOPE = 0, /* also stands for a role that only a later release knows */
    WP_TRACE_FUNCTION = 1,
    WP_TRACE_REGION = 2,
    WP_TRACE_OPENMP_PARALLEL = 3,
    WP_TRACE_OPENMP_BARRIER = 4,
    WP_TRACE_OPENMP_TASK = 5,
    WP_TRACE_OPENMP_TASKWAIT = 6,
    WP_TRACE_OPENMP_MUTEX = 7,
    WP_TRACE_ROLE_COUNT
} wp_trace_role;

/*
 * For the calling thread, which may be any. A name is known by its address, so it must stay there
 * unchanged until the job ends. `time_ns` is wp_clock_now_ns(&wp_runtime.clock). Stop markers are
 * not heeded: whoever leaves out an enter leaves out its leave. Without a trace they do nothing.
 */
void wp_trace_enter(wp_trace_role role, const char *name, int64_t time_ns);
void wp_trace_leave(wp_trace_role role, const char *name, int64_t time_ns);
