/* A sink of MetricQ: the broker holds its metrics during the run, and it drains them afterwards. */
#pragma once

#include "metricq/manager.h"
#include "metricq/metric.h"

/* Fill in the first two, and zero the rest. */
typedef struct {
    wp_manager manager;
    int64_t average;
    WP_ARRAY(wp_metricq_metric) metrics;
    json_t *places;  /* of each metric, by name */
    char queue[256]; /* empty unless it has subscribed */
    int64_t malformed_chunks;
} wp_sink;

/* Adds the metrics that match and are new, by name. `*matches` counts the known ones too. */
bool wp_sink_find(wp_sink *sink, const char *pattern, size_t *matches, wp_error *error);

/* -1 if there is none. */
ptrdiff_t wp_sink_index(const wp_sink *sink, const char *name, size_t length);

bool wp_sink_subscribe(wp_sink *sink, int64_t expiry_ns, wp_error *error);

/* Ends the subscription. After a failure, the metrics keep what has come. */
bool wp_sink_drain(wp_sink *sink, wp_error *error);

/* Also ends a subscription that was not drained. */
void wp_sink_release(wp_sink *sink);
