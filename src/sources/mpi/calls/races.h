/*
 * Where calls of two threads overlap on one envelope, MPI puts their messages into an order that
 * cannot be seen from outside. Chains go by the order that wattpath saw, and each that may be the
 * wrong one counts as missed. All of this needs the lock.
 */
#pragma once

#include "sources/mpi/calls/call.h"
#include "sources/mpi/path/exchange.h"

/* The call in which a send or a receive was posted, by wp_clock_now_ns. */
typedef struct {
    int64_t begin_ns, end_ns;
} wp_posting;

/* From the call's entry until now. */
WP_INLINE wp_posting wp_posting_of(const wp_call *call)
{
    return (wp_posting){call->begin_clock_ns, wp_clock_now_ns(&wp_recorder.clock)};
}

WP_INLINE bool wp_threads_may_race(void)
{
    return WP_UNLIKELY(wp_mpi.threaded) && wp_path_is_followed();
}

/* After the real call. */
void wp_check_send_race(const wp_call *call, const wp_peer *receiver, wp_channel channel);

/* As the receive is given the chain `sent`, which may be before it `is_complete`. */
void wp_check_receive_race(wp_posting posting, bool is_complete, wp_channel channel,
                           const wp_deferred *sent);
