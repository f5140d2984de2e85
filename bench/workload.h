/* How the workloads time an operation, and the line that they print for bench/overhead.py. */
#pragma once

#include <stdio.h>

/* Performs an operation `count` times, and returns the seconds that took. */
typedef double timed_batch(long count);

/*
 * The mean cost of one operation. Every batch counts, because a tool may do its work in only some
 * of them. The length is a time, so that a slow transport takes no longer to measure.
 */
static inline double mean_ns(timed_batch *batch)
{
    const double batch_seconds = 0.02, least_seconds = 0.2;

    /* The first use may set up a connection or a team. */
    long count = 100, total_count = 0;
    batch(count);
    double total_seconds = 0;
    while (total_seconds < least_seconds) {
        double seconds = batch(count);
        total_seconds += seconds;
        total_count += count;
        if (seconds < batch_seconds)
            count *= 2;
    }
    return total_seconds * 1e9 / (double)total_count;
}

static inline void print_cost(const char *operation, double cost_ns)
{
    printf("ns %s %.1f\n", operation, cost_ns);
}
