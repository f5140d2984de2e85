/* Energy over time, from intervals that come in order. It thins itself to stay within a limit. */
#pragma once

#include "base/array.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int64_t time_ns;
    double joules;  /* so far */
    int64_t gap_ns; /* so far */
} wp_curve_point;

/* All zeros is empty; free(curve.points.items) releases it. */
typedef struct {
    WP_ARRAY(wp_curve_point) points;
    int64_t spacing_ns; /* the least between two points, apart from the last two */
    int64_t intervals;
    size_t limit; /* of points; 0 stands for 65,536 */
} wp_curve;

/* Joules that are negative or not finite make the interval a gap, as is any time before it. */
void wp_curve_add(wp_curve *curve, int64_t begin_ns, int64_t end_ns, double joules);

/* The energy until then. The power at either end is taken to hold for two more intervals. */
double wp_curve_joules(const wp_curve *curve, int64_t time_ns);

/* How much of this time it knows nothing about. */
int64_t wp_curve_gap_ns(const wp_curve *curve, int64_t begin_ns, int64_t end_ns);
