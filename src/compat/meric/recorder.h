/* Samples the chosen metrics on a thread of its own, in bounded memory. */
#pragma once

#include "compat/meric/catalogue.h"
#include "energy/gauge.h"
#include "metrics/abi.h"
#include "model/cpu_power.h"
#include "os/periodic_thread.h"

typedef struct {
    const wp_meric_offer *offer;
    WP_ARRAY(wp_metric_sample) samples; /* the joules since the sample before */
    int64_t interval_ns, due_ns;
    double recorded_j;
} wp_meric_metric;

typedef struct {
    wp_gauge gauge;
    int64_t read_ns;
} wp_meric_reading;

/* Fill in the first four, and zero the rest. */
typedef struct {
    const wp_sensors *sensors;
    int64_t interval_ns;
    wp_cpu_power power;
    size_t sample_limit; /* for all metrics together */
    WP_ARRAY(wp_meric_metric) metrics;

    wp_meric_reading *readings; /* in the order of the counters */
    wp_periodic_thread sampler;
    int64_t start_ns, now_ns, tick_ns, busy_before_ns;
} wp_meric_recorder;

bool wp_meric_recorder_start(wp_meric_recorder *recorder);
/* Takes the last sample, and warns of gaps. */
void wp_meric_recorder_stop(wp_meric_recorder *recorder);
void wp_meric_recorder_release(wp_meric_recorder *recorder);
