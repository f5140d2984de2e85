/*
 * Calls in which a thread may sleep or be in the kernel, where an engine sees little or nothing.
 * Each is timed, and its stack is sampled once for each period that such calls add up to.
 */
#pragma once

#include "ledger/recorder.h"
#include "sources/stacks/own_thread.h"

/* Stands for any function with up to five whole numbers or pointers. */
typedef long wp_plain_call(long a, long b, long c, long d, long e);

WP_INLINE bool wp_calls_are_timed(void)
{
    const wp_thread *slot = wp_this_thread;
    return wp_this_sampled.times_calls && !WP_PEEK(wp_this_sampled.session->is_confined) &&
           (slot ? !slot->waits_in : !WP_PEEK(wp_this_sampled.shared->slot));
}

/* Safe in a signal handler, and may be left by longjmp or cancellation. */
long wp_time_call(long a, long b, long c, long d, long e, wp_plain_call *call);

/* Tells the session where that function lies. */
void wp_timed_calls_describe(wp_session *session);
