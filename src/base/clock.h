/* Monotonic time in nanoseconds, from the cycle counter where that is invariant. */
#pragma once

#include "base/compiler.h"

#define WP_NS_PER_US INT64_C(1000)
#define WP_NS_PER_MS INT64_C(1000000)
#define WP_NS_PER_S INT64_C(1000000000)

/* Plain data, so that another process of the node can read the same clock from a copy. */
typedef struct {
    uint64_t origin_ticks;
    int64_t origin_ns;       /* CLOCK_MONOTONIC at origin_ticks */
    int64_t ns_per_tick_q32; /* 32.32 fixed point, below 8; 0 selects clock_gettime */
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

/* These four mean something only with an ns_per_tick_q32. */
WP_INLINE uint64_t wp_clock_ticks(void)
{
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#else
    return 0;
#endif
}

WP_INLINE int64_t wp_clock_ticks_ns(const wp_clock *clock, uint64_t ticks)
{
    /* Scaled so that the answer is the product's upper half: a shift across halves is slow. */
    int64_t ticks_q4 = (int64_t)(ticks << 4);
    return (int64_t)(((__int128)ticks_q4 * (clock->ns_per_tick_q32 << 28)) >> 64);
}

WP_INLINE int64_t wp_clock_span_ns(const wp_clock *clock, uint64_t since_ticks)
{
    return wp_clock_ticks_ns(clock, wp_clock_ticks() - since_ticks);
}

WP_INLINE int64_t wp_clock_ns_at(const wp_clock *clock, uint64_t ticks)
{
    return clock->origin_ns + wp_clock_ticks_ns(clock, ticks - clock->origin_ticks);
}

WP_INLINE int64_t wp_clock_now_ns(const wp_clock *clock)
{
    return WP_LIKELY(clock->ns_per_tick_q32)
               ? clock->origin_ns + wp_clock_span_ns(clock, clock->origin_ticks)
               : wp_monotonic_ns();
}

static inline double wp_seconds(double duration_ns)
{
    return duration_ns / (double)WP_NS_PER_S;
}
