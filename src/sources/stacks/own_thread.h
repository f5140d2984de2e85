/* What a thread knows of its own sampling. All zeros is a thread that is not sampled. */
#pragma once

#include "sampling/session.h"

#include <signal.h>

typedef struct {
    wp_session *session;
    wp_sampled_thread *shared;
    bool times_calls;
    volatile bool is_copying;
    int64_t owed_ns;             /* in timed calls, since their last sample */
    int64_t cpu_ns, cpu_read_ns; /* its CPU time, and when that was read */
    long sleeps;                 /* how often it had given up its CPU by then */
    int64_t timer_period_ns;     /* 0 without a timer */
    int64_t timer_left_ns;       /* while the signal is blocked; otherwise 0 */
    stack_t signal_stack;        /* of ours */
} wp_own_thread;

extern WP_THREAD_LOCAL wp_own_thread wp_this_sampled;

/* Leaves a sample for the collector, or counts it as missed. Safe in a signal handler. */
void wp_copy_stack(const ucontext_t *context, const void *callee,
                   const int64_t kind_ns[WP_TIME_KINDS]);
