/*
 * A total of time in one word, so that its thread changes it with one store and the sampler reads
 * it without a lock. The low bit says that it runs; the rest is the total, less the time of the
 * last start if it runs. Zero is a stopped watch at 0.
 */
#pragma once

#include "base/compiler.h"

typedef _Atomic int64_t wp_stopwatch;

/* The watch must be stopped. */
WP_INLINE void wp_stopwatch_start(wp_stopwatch *watch, int64_t now_ns)
{
    WP_BUMP(*watch, 1 - 2 * now_ns);
}

/* The watch must be running. */
WP_INLINE void wp_stopwatch_stop(wp_stopwatch *watch, int64_t now_ns)
{
    WP_BUMP(*watch, 2 * now_ns - 1);
}

/* As if it had stood still for this long. */
WP_INLINE void wp_stopwatch_take_back(wp_stopwatch *watch, int64_t time_ns)
{
    WP_BUMP(*watch, -2 * time_ns);
}

WP_INLINE bool wp_stopwatch_runs(const wp_stopwatch *watch)
{
    return WP_PEEK(*watch) & 1;
}

WP_INLINE int64_t wp_stopwatch_read(const wp_stopwatch *watch, int64_t now_ns)
{
    int64_t word = WP_PEEK(*watch);
    return (word >> 1) + (word & 1 ? now_ns : 0);
}

/* Stops it, whether it runs or not. */
WP_INLINE void wp_stopwatch_halt(wp_stopwatch *watch, int64_t now_ns)
{
    WP_POKE(*watch, 2 * wp_stopwatch_read(watch, now_ns));
}
