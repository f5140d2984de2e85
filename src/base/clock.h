/* Monotonic time in nanoseconds, from the cycle counter where that is invariant. */
#pragma once

#include "base/compiler.h"

#include <stdint.h>

#define WP_NS_PER_US INT64_C(1000)
#define WP_NS_PER_MS INT64_C(1000000)
#define WP_NS_PER_S INT64_C(1000000000)

/* Plain data, so that another process of the node can read the same clock from a copy. */
typedef struct {
    uint64_t origin_ticks;
    int64_t origin_ns;       /* CLOCK_MONOTONIC at origin_ticks */
    int64_t ns_per_tick_q32; /* 32.32 fixed point; 0 selects clock_gettime */
} wp_clock;

int64_t wp_monotonic_ns(void);

/* The CPU time of the calling thread. */
int64_t wp_thread_cpu_ns(void);

/* Sleeps at least this long, whatever signals arrive. */
void wp_sleep_ns(int64_t duration_ns);

/*
 * Calibration takes two calls, so that it can span work that happens anyway. The second sleeps
 * only if less than 2 ms lie between them. The clock can be read at any stage.
 */
void wp_clock_begin_calibration(wp_clock *clock);
void wp_clock_end_calibration(wp_clock *clock);

WP_INLINE int64_t wp_clock_now_ns(const wp_clock *clock)
{
#if defined(__x86_64__)
    if (WP_LIKELY(clock->ns_per_tick_q32)) {
        int64_t ticks = (int64_t)(__builtin_ia32_rdtsc() - clock->origin_ticks);
        return clock->origin_ns + (int64_t)(((__int128)ticks * clock->ns_per_tick_q32) >> 32);
    }
#else
    (void)clock;
#endif
    return wp_monotonic_ns();
}

static inline double wp_seconds(double duration_ns)
{
    return duration_ns / (double)WP_NS_PER_S;
}
