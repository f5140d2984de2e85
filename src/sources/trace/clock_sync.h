/*
 * Brings the clocks of a job together: those of a node's ranks by arithmetic, and those of the
 * nodes by ping-pongs down a binomial tree.
 */
#pragma once

#include "base/clock.h"
#include "format/trace/format.h"
#include "job/group.h"

/*
 * Each rank has calibrated the cycle counter for itself, so two clocks of one node part by some
 * microseconds a second. This undoes one calibration and applies the other.
 */
typedef struct {
    int64_t own_ns, node_ns; /* one moment */
    int64_t ratio_q60;       /* 4.60 fixed point */
} wp_clock_map;

wp_clock_map wp_clock_map_between(const wp_clock *own, const wp_clock *node);

WP_INLINE int64_t wp_clock_map_apply(const wp_clock_map *map, int64_t own_ns)
{
    return map->node_ns + (int64_t)((((__int128)own_ns - map->own_ns) * map->ratio_q60) >> 60);
}

typedef struct {
    wp_trace_clock clock;
    int64_t first_parent_ns; /* clock.first, on the clock of the node above */
    int64_t first_error_ns;
} wp_clock_sync;

/* Both are collective over the nodes' first ranks. The trace begins with the call on rank 0. */
void wp_clock_sync_start(wp_clock_sync *sync, const wp_group *leaders, const wp_clock *clock);
void wp_clock_sync_finish(wp_clock_sync *sync, const wp_group *leaders, const wp_clock *clock);
