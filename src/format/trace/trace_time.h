/* From a node's clock to the time since the trace began. */
#pragma once

#include "base/compiler.h"
#include "format/trace/format.h"

/* By how much the trace's time runs faster than the node's. */
static inline double wp_trace_drift(const wp_trace_clock *clock)
{
    double node_ns = (double)clock->last.node_ns - (double)clock->first.node_ns;
    double trace_ns = (double)clock->last.trace_ns - (double)clock->first.trace_ns;
    double drift = node_ns > 0 ? (trace_ns - node_ns) / node_ns : 0;
    /* In a run shorter than the uncertainty, the slope could turn time around. */
    return WP_MIN(WP_MAX(drift, -0.5), 0.5);
}

/* It never falls as `node_ns` rises. No time may be beyond 2^60 ns, either side of 0. */
WP_INLINE int64_t wp_trace_time_ns(const wp_trace_clock *clock, double drift, int64_t node_ns)
{
    int64_t elapsed_ns = node_ns - clock->first.node_ns;
    int64_t correction_ns = (int64_t)(((__int128)elapsed_ns * (int64_t)(drift * 0x1p62)) >> 62);
    return clock->first.trace_ns + elapsed_ns + correction_ns;
}
