/* Energy from intervals of any nodes, in any order, summed in even bins that widen as need be. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { WP_POWER_BINS = 2048 };

/* All zeros is empty. */
typedef struct {
    int64_t width_ns, end_ns;
    int64_t meters; /* how many should have given intervals */
    struct wp_power_bin {
        double joules, covered_ns; /* summed over the meters */
        bool has_gap;
    } bins[WP_POWER_BINS];
} wp_power_bins;

/* With `has_gap`, a counter has failed for some of that time, and the joules are a lower bound. */
void wp_power_add(wp_power_bins *power, int64_t begin_ns, int64_t end_ns, double joules,
                  bool has_gap);

/* Widens the bins until no more than `most` are in use, and gives their number. */
size_t wp_power_narrow(wp_power_bins *power, size_t most);

typedef struct {
    int64_t end_ns;
    double watts;
    bool is_known, at_least;
} wp_power_step;

wp_power_step wp_power_step_at(const wp_power_bins *power, size_t index);
