/* One metric of MetricQ: what its metadata says, and its samples as they are drained. */
#pragma once

#include "metricq/correlation.h"
#include "metrics/abi.h"

#include <jansson.h>

typedef struct {
    /* Text that lasts as long as `metadata`. */
    const char *name, *unit, *description, *source;
    json_t *metadata;
    double rate_hz, chunk_seconds; /* 0 if unknown */
    wp_metric_mode mode;           /* of the samples as they come */
    int64_t group_size; /* of those that are averaged into one; 0 keeps them as they are */

    /* Set before the first chunk. Times are Unix nanoseconds on the source's clock. */
    int64_t begin_ns, end_ns; /* samples outside are not kept */
    wp_grid grids[2];

    WP_ARRAY(wp_metric_sample) samples;
    bool is_disordered, is_cut_short;
    int64_t last_ns, grouped, summed;
    double sum;
} wp_metricq_metric;

/* A key that is missing or of the wrong type is taken as unknown. False for want of memory. */
bool wp_metricq_metric_open(wp_metricq_metric *metric, const char *name, json_t *metadata,
                            int64_t average);
void wp_metricq_metric_release(wp_metricq_metric *metric);

static inline bool wp_metricq_is_fast(const wp_metricq_metric *metric)
{
    return metric->rate_hz >= 1000;
}

/* False if the chunk is malformed. Nothing of it is then kept. */
bool wp_metricq_metric_add(wp_metricq_metric *metric, const void *chunk, size_t size);

/* Puts the samples in order, once for each time. */
void wp_metricq_metric_order(wp_metricq_metric *metric);
