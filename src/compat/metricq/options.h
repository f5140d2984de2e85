/* The variables SCOREP_METRIC_METRICQ_PLUGIN_*. */
#pragma once

#include "metricq/sink.h"

#include <limits.h>

#define WP_METRICQ_VARIABLE "SCOREP_METRIC_METRICQ_PLUGIN"

typedef struct {
    wp_manager manager;
    int64_t expiry_ns, average;
    wp_sync_settings sync;
    char correlation_prefix[PATH_MAX];
} wp_metricq_options;

/* A bad value costs a warning and leaves the default. False, after a message, without a server. */
bool wp_metricq_options_read(wp_metricq_options *options);
