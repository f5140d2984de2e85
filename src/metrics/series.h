/* What the samples of one metric come to: a total or a mean, and for power or energy a curve. */
#pragma once

#include "metrics/abi.h"
#include "model/curve.h"

/* Plain data, so that it can pass between ranks. */
typedef struct {
    char plugin[48], name[200], unit[32];
    int32_t rank; /* that recorded it */
    wp_metric_scope scope;
    bool is_total; /* and not a mean over time */
    bool was_reset;
    int64_t samples;
    double value, least, most;
} wp_metric_summary;

/* Fill in the first five, and the summary's text. Times are CLOCK_MONOTONIC. */
typedef struct {
    wp_metric_mode mode;
    wp_metric_type type;
    double scale;    /* from a value to its unit */
    int64_t last_ns; /* where the first interval begins */
    wp_curve *curve; /* to add its energy to, or NULL */
    wp_metric_summary summary;

    bool started;
    int64_t still_ns; /* for how long a total has not moved */
    double last, sum, weight, joules_per_unit, usual_interval_ns;
} wp_series;

/* NULL if the series can be a source of energy, and otherwise why not. Call it to use `curve`. */
const char *wp_series_prepare_energy(wp_series *series);

void wp_series_add(wp_series *series, int64_t time_ns, uint64_t bits);
