/*
 * A time that all ranks have in common, to about the latency of a message. It starts at 0 with the
 * job, and no marker stops it. A node whose clock is slow catches up when it hears from another.
 */
#pragma once

#include "sources/mpi/peers/peers.h"

extern int64_t wp_job_clock_offset_ns;

/* Collective, after wp_peers_start. */
void wp_job_clock_start(void);

/* The rank's own clock drifts from its node's, so this is due every few milliseconds. */
void wp_job_clock_adjust(void);

/* Some rank has read this time already. */
void wp_job_clock_hear(int64_t job_ns);

/* For a time of wp_clock_now_ns. */
WP_INLINE int64_t wp_job_time_ns(int64_t clock_ns)
{
    return clock_ns + wp_job_clock_offset_ns;
}

WP_INLINE int64_t wp_job_now_ns(void)
{
    return wp_job_time_ns(wp_clock_now_ns(&wp_recorder.clock));
}

static inline void wp_node_time_raise(_Atomic int64_t *time_ns, int64_t least_ns)
{
    for (int64_t old_ns = WP_PEEK(*time_ns);
         old_ns < least_ns && !atomic_compare_exchange_weak(time_ns, &old_ns, least_ns);) {
    }
}
