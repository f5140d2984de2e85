/* The pattern of load by which a meter's clock is found: a maximum-length sequence. */
#pragma once

#include "base/array.h"

#include <stdbool.h>
#include <stdint.h>

enum { WP_LEAST_EXPONENT = 3, WP_MOST_EXPONENT = 14 };

typedef struct {
    int exponent;
    int64_t quantum_ns, sampling_ns, tolerance_ns;
} wp_sync_settings;

/* The moments at which the load has changed. It rises at the first, and falls at the last. */
typedef WP_ARRAY(int64_t) wp_pattern_edges;

/* Fills in 2^exponent - 1 bits. */
void wp_pattern_bits(int exponent, bool *bits);

static inline int64_t wp_pattern_ns(const wp_sync_settings *settings)
{
    return ((INT64_C(1) << settings->exponent) - 1) * settings->quantum_ns;
}

/* Plays it on this thread, where it is, between two pauses of the tolerance. CLOCK_MONOTONIC. */
bool wp_pattern_play(const wp_sync_settings *settings, wp_pattern_edges *edges);
