/* How the workloads time an operation, and the line that they print for bench/overhead.py. */
#pragma once

#include <stdio.h>

/* Performs an operation `count` times, and returns the seconds that took. */
typedef double timed_batch(long count);

/*
 * The cost of one operation in the quickest of several batches. A batch is sized by time, so that
 * a slow transport takes no longer to measure, and so that it spans a tool's periodic work.
 */
static inline double quickest_ns(timed_batch *batch)
{
    enum { BATCHES = 5 };
    const double batch_seconds = 0.02;

    /* The first use may set up a connection or a team. */
    long count = 100;
    batch(count);
    double quickest = 0;
    for (int kept = 0; kept < BATCHES;) {
        double seconds = batch(count);
        if (seconds < batch_seconds) {
            count = seconds < batch_seconds / 8 ? count * 4 : count * 3 / 2;
            kept = 0;
        } else if (kept++ == 0 || seconds < quickest) {
            quickest = seconds;
        }
    }
    return quickest * 1e9 / (double)count;
}

static inline void print_cost(const char *operation, double cost_ns)
{
    printf("ns %s %.1f\n", operation, cost_ns);
}
