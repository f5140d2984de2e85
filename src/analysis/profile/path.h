/* The samples on the critical path, found by walking back through the ticks. */
#pragma once

#include "analysis/summary.h"

typedef struct {
    size_t frame; /* an index into wp_frame_tree.frames */
    int64_t rank;
    double seconds;
    bool is_close; /* it may be on the path only for the time that it took itself */
    uint64_t tick; /* its reference */
} wp_path_sample;

/* All zeros is empty. The caller frees the samples. */
typedef struct {
    WP_ARRAY(wp_path_sample) samples;
    double seconds;           /* the path's length */
    double stackless_seconds; /* the part of that which no sample stands for */
    double effective_samples; /* so many of equal weight would tell as much */
} wp_sampled_path;

/* For a run with factors. Marks the ticks that it visits. False for want of memory. */
bool wp_walk_path(wp_summary *summary, wp_sampled_path *path);
