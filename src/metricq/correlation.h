/* Finds a pattern of load in a meter's signal. Times are nanoseconds on one axis. */
#pragma once

#include "metricq/pattern.h"

#include <stdio.h>

enum { WP_GRID_LIMIT = 1 << 25 };
#define WP_LEAST_CONFIDENCE 3.0

/* The signal around one pattern, in even steps. It is filled as the samples come. */
typedef struct {
    int64_t begin_ns, step_ns;
    size_t count,
        margin; /* the second is how many steps it reaches past either end of the pattern */
    float *sums, *weights;
    double level; /* the first value, which the sums leave out */
    bool has_level;
} wp_grid;

typedef struct {
    int64_t time_ns;   /* the middle of the pattern */
    double offset_ns;  /* how much later the meter's clock shows it */
    double confidence; /* the peak over the highest side lobe; 0 if there is no peak */
} wp_match;

/* How many steps a grid will have. */
double wp_grid_size(const wp_sync_settings *settings);

bool wp_grid_open(wp_grid *grid, const wp_sync_settings *settings, const wp_pattern_edges *edges);
void wp_grid_release(wp_grid *grid);

/* The signal had this value from `begin_ns` to `end_ns`. */
void wp_grid_add(wp_grid *grid, int64_t begin_ns, int64_t end_ns, double value);

/* Uses the grid up. `values`, unless NULL, gets the correlation at each offset. */
wp_match wp_correlate(wp_grid *grid, const wp_sync_settings *settings,
                      const wp_pattern_edges *edges, FILE *values);

/* From the meter's time to ours. All zeros changes nothing. */
typedef struct {
    int64_t time_ns;
    double offset_ns, drift;
    int matches; /* that it rests on */
} wp_meter_clock;

/* Weak matches are left out, and so are two that no drift can reconcile. */
wp_meter_clock wp_meter_clock_of(const wp_match matches[2], int64_t quantum_ns);

static inline int64_t wp_meter_clock_read(const wp_meter_clock *clock, int64_t meter_ns)
{
    double since_ns = (double)(meter_ns - clock->time_ns) - clock->offset_ns;
    return meter_ns - (int64_t)(clock->offset_ns + since_ns * clock->drift / (1 + clock->drift));
}
