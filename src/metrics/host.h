/* Runs the Score-P metric plugins that the settings name, without Score-P. One for each process. */
#pragma once

#include "energy/meter.h"
#include "metrics/plugin_kit.h"
#include "metrics/series.h"
#include "os/periodic_thread.h"

enum { WP_PLUGIN_LIMIT = 20, WP_METRIC_LIMIT = 1024 };

typedef struct wp_hosted_metric {
    const wp_metric_plugin *plugin;
    int32_t id;
    wp_metric_base base;
    int64_t exponent;
    wp_series series;
    void *for_listener;
} wp_hosted_metric;

/* Fill in the members before `plugins`, and zero the rest. */
typedef struct {
    const wp_settings *settings;
    int rank;
    bool has_mpi, leads_node, is_only_node;
    /* Hears of samples, whose ticks are CLOCK_MONOTONIC. May be NULL; one thread at a time. */
    void (*listener)(wp_hosted_metric *metric, const wp_metric_sample *samples, size_t count);
    bool is_outside; /* of the program, so that a metric of this process would mean nothing */

    wp_metric_plugin plugins[WP_PLUGIN_LIMIT];
    wp_remark_source *remark_sources[WP_PLUGIN_LIMIT];
    size_t plugin_count;
    _Atomic bool is_stopped, is_forsaken;
    WP_ARRAY(wp_hosted_metric) metrics;
    WP_ARRAY(wp_error) complaints, remarks; /* the second are for the results */
    wp_periodic_thread sampler;
    wp_curve curve;
    const char *source_name; /* of the metric that fills the curve */
    wp_error source_fault;   /* why there is none */
    pthread_t thread;
} wp_metric_host;

/* Loads and starts the plugins. A fault costs a warning from rank 0, and that plugin's metrics. */
void wp_host_start(wp_metric_host *host);

/* Stops them and takes their samples. */
void wp_host_stop(wp_metric_host *host);

/* After that, gives the meter the metric of --energy-metric, if any. False, and why, if not. */
bool wp_host_supply(wp_metric_host *host, wp_meter *meter, wp_error *note);

/* Their metrics stay. */
void wp_host_end_plugins(wp_metric_host *host);

/* No plugin is called again. Safe in a signal handler. */
void wp_host_forsake(wp_metric_host *host);

/* Ends the plugins, stopped or not. */
void wp_host_release(wp_metric_host *host);
