/* What the stand-ins for vendors' libraries share. STAND_IN names a variant or a fault. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static inline bool is_case(const char *name)
{
    const char *chosen = getenv("STAND_IN");
    return chosen && strcmp(chosen, name) == 0;
}

/* Since the first call, and 100 more, so that no counter starts at 0. */
static inline double seconds(void)
{
    static double start_s;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    double now_s = (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
    start_s = start_s ? start_s : now_s;
    return 100 + now_s - start_s;
}
