/*
 * Estimates what a thread's waits added to its chains while the critical path was not followed,
 * from the waits in the windows in which it was. A wait stands for all of the thread's time in MPI
 * since the one before. Waits are sorted into strata by their length and their place in the
 * program, and each stratum is estimated from its own kind. All zeros is a thread that has not
 * waited yet.
 */
#pragma once

#include "base/compiler.h"

enum {
    /* Following a short wait changes its length, so these are counted and not timed. */
    WP_SHORT_WAIT_CLASSES = 8,
    WP_WAIT_CLASSES = WP_SHORT_WAIT_CLASSES + 10,
    WP_WAIT_PLACE_BITS = 3,
    WP_STRATA = WP_WAIT_CLASSES << WP_WAIT_PLACE_BITS,
    /* The windows are dealt out to this many groups, whose spread gives the uncertainty. */
    WP_WINDOW_GROUPS = 16
};

typedef struct {
    double useful_ns, outside_openmp_ns;
} wp_chain_gain;

typedef struct {
    double count, time_ns;
    wp_chain_gain gain;
    double early_gain_ns;
} wp_wait_sums;

typedef struct {
    struct wp_unsampled_waits {
        int64_t count, time_ns;
        wp_chain_gain rate; /* so far: for each wait if they are short, else for each nanosecond */
        bool has_rate;
    } unsampled[WP_STRATA];
    wp_wait_sums all[WP_STRATA], window[WP_STRATA]; /* unweighted */
    wp_wait_sums groups[WP_STRATA][WP_WINDOW_GROUPS];
    uint8_t touched[WP_STRATA]; /* the strata that the open window has samples of */
    int touched_count;
    int64_t window_count;
} wp_wait_sample;

/* Waits below 2^short_bits ns are short, and are told apart by the useful time before them. */
WP_INLINE int wp_wait_stratum(int64_t time_ns, int short_bits, int64_t useful_ns, uint64_t place)
{
    int bits = wp_log2(time_ns) - short_bits;
    int class = WP_SHORT_WAIT_CLASSES + (bits < 4 ? bits : WP_MIN(2 + bits / 2, 9));
    if (bits < 0)
        class = WP_MIN(wp_log2(useful_ns >> 8), WP_SHORT_WAIT_CLASSES - 1);
    return class << WP_WAIT_PLACE_BITS |
           (int)(place * UINT64_C(0x9e3779b97f4a7c15) >> (64 - WP_WAIT_PLACE_BITS));
}

WP_INLINE bool wp_stratum_is_short(int stratum)
{
    return stratum >> WP_WAIT_PLACE_BITS < WP_SHORT_WAIT_CLASSES;
}

WP_INLINE bool wp_wait_sample_can_guess(const wp_wait_sample *sample, int stratum)
{
    return sample->unsampled[stratum].has_rate;
}

/* A wait, or the rest of one, that is no sample. Returns a first guess at its gain. */
WP_INLINE wp_chain_gain wp_wait_sample_skip(wp_wait_sample *sample, int stratum, int64_t time_ns)
{
    struct wp_unsampled_waits *waits = &sample->unsampled[stratum];
    waits->count++;
    waits->time_ns += time_ns;
    double amount = wp_stratum_is_short(stratum) ? 1 : (double)time_ns;
    return (wp_chain_gain){waits->rate.useful_ns * amount, waits->rate.outside_openmp_ns * amount};
}

/*
 * A window starts all chains level, though a rank that only sends may have fallen far behind. So
 * the gain of a wait that `is_early` in its window may be false, and adds to the uncertainty.
 */
void wp_wait_sample_add(wp_wait_sample *sample, int stratum, int64_t time_ns, wp_chain_gain gain,
                        bool is_early);

/* Each wait of the window stands for `weight` that were skipped. */
void wp_wait_sample_end_window(wp_wait_sample *sample, double weight);

typedef struct {
    wp_chain_gain gain;    /* of all waits that were skipped */
    double uncertainty_ns; /* of gain.useful_ns: half of a 95% interval */
} wp_gain_estimate;

/* Once the last window has ended. */
wp_gain_estimate wp_wait_sample_estimate(const wp_wait_sample *sample);
