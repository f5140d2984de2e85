#include "analysis/profile/culprit.h"

#include "analysis/profile/libraries.h"

#include <math.h>

/* Of the largest excess. Below this, mending the function would leave too much of the loss. */
#define LEAST_EXCESS (2.0 / 3)
/* Of the best ratio. Sampling cannot tell ratios apart that are closer. */
#define NEAR_RATIO 0.9

/* A function is named only if none of an earlier tier has enough of the excess. */
typedef enum { OF_PROGRAM, OF_LIBRARY, WITHOUT_CALLER, NEVER } tier;

static tier tier_of(const wp_hotspot *function)
{
    if (function->is_stand_in)
        return function->stand_in == WP_FRAME_UNPLACED ? WITHOUT_CALLER : NEVER;
    return wp_is_library_code(function) ? OF_LIBRARY : OF_PROGRAM;
}

static double largest_excess(const wp_profile *profile)
{
    double largest = 0;
    for (size_t i = 0; i < profile->hotspots.count; i++) {
        const wp_hotspot *function = profile->hotspots.items[i];
        /* That one only sums functions which have nothing to do with each other. */
        if (!function->is_stand_in || function->stand_in != WP_FRAME_CUT)
            largest = WP_MAX(largest, function->excess_seconds);
    }
    return largest;
}

/* It is low for a helper that balanced code calls too. 0 for a function that is not in the race. */
static double ratio_of(const wp_hotspot *function, tier wanted, double least_excess)
{
    return function->excess_seconds > 0 && function->excess_seconds >= least_excess &&
                   tier_of(function) == wanted
               ? function->excess_seconds / function->path_seconds
               : 0;
}

/* Naming a callee of such a function would leave out work that is just as unbalanced. */
static bool works_itself(const wp_hotspot *function)
{
    const double least_own_share = 0.15;
    return function->own_path_seconds >= least_own_share * function->path_seconds;
}

static bool says_more(const wp_hotspot *function, const wp_hotspot *other)
{
    if (function->is_nearest != other->is_nearest)
        return other->is_nearest;
    if (works_itself(function) != works_itself(other))
        return works_itself(function);
    double deeper =
        function->path_depth / function->path_seconds - other->path_depth / other->path_seconds;
    return !works_itself(function) && fabs(deeper) > 0.5
               ? deeper > 0
               : function->excess_seconds > other->excess_seconds;
}

static const wp_hotspot *choose_in(const wp_profile *profile, tier wanted, double least_excess)
{
    double best_ratio = 0;
    for (size_t i = 0; i < profile->hotspots.count; i++)
        best_ratio = fmax(best_ratio, ratio_of(profile->hotspots.items[i], wanted, least_excess));
    const wp_hotspot *best = NULL;
    for (size_t i = 0; i < profile->hotspots.count; i++) {
        const wp_hotspot *function = profile->hotspots.items[i];
        if (ratio_of(function, wanted, least_excess) > NEAR_RATIO * best_ratio &&
            (!best || says_more(function, best)))
            best = function;
    }
    return best;
}

const wp_hotspot *wp_choose_culprit(const wp_profile *profile)
{
    double least_excess = LEAST_EXCESS * largest_excess(profile);
    const wp_hotspot *best = NULL;
    for (tier wanted = OF_PROGRAM; !best && wanted < NEVER; wanted++)
        best = choose_in(profile, wanted, least_excess);
    return best;
}

/* Of a part of a whole, where each sample falls in that part or not. */
static double variance(double part, double whole, double samples)
{
    return part * WP_MAX(whole - part, 0) / WP_MAX(samples, 1);
}

bool wp_excess_is_certain(const wp_summary *summary, const wp_sampled_path *path,
                          const wp_hotspot *function, wp_proof proof)
{
    const double standard_errors = proof == WP_PROOF_OF_PART ? 2 : 3;
    const double least_samples = WP_LEAST_PATH_SAMPLES * (proof == WP_PROOF_OF_PART ? 0.5 : 1);
    const wp_profile *profile = &summary->profile;
    double threads = (double)summary->threads.count;
    double of_path = variance(function->path_seconds, path->seconds, path->effective_samples);
    double of_mean =
        variance(function->counted_seconds / threads, profile->seconds / threads, profile->samples);
    double share = function->path_seconds / (path->seconds - path->stackless_seconds);
    /* The half allows for rounding. */
    return share * path->effective_samples + 0.5 >= least_samples &&
           function->excess_seconds >= standard_errors * sqrt(of_path + of_mean);
}
