/* Energy from intervals of any nodes, in any order, summed in even bins that widen as need be. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { WP_POWER_BINS = 2048 };

/* All zeros is empty. */
typedef struct {
    int64_t width_ns, end_ns;
    double joules[WP_POWER_BINS];
} wp_power_bins;

void wp_power_add(wp_power_bins *bins, int64_t begin_ns, int64_t end_ns, double joules);

/* Widens the bins until no more than `most` are in use, and gives their number. */
size_t wp_power_narrow(wp_power_bins *bins, size_t most);

int64_t wp_power_end_ns(const wp_power_bins *bins, size_t index);
double wp_power_watts(const wp_power_bins *bins, size_t index);
