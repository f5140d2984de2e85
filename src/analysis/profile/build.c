#include "analysis/profile/build.h"

#include "analysis/profile/figures.h"
#include "analysis/profile/verdict.h"

#include <stdlib.h>

static void survey_ranks(wp_summary *summary)
{
    wp_profile *profile = &summary->profile;
    for (size_t i = 0; i < summary->ranks.count; i++) {
        const wp_rank_summary *rank = &summary->ranks.items[i];
        if (!rank->is_sampled)
            continue;
        bool is_alike = !profile->sampled_ranks++ || profile->engine == rank->sampling.engine;
        profile->engine = is_alike ? rank->sampling.engine : "mixed";
        profile->samples += (double)rank->sampling.samples;
    }
    profile->has_stacks = profile->sampled_ranks > 0;
    /* The frames of all nodes are summed, so one node without energy spoils them all. */
    profile->has_joules = profile->has_stacks && summary->has_energy;
    for (size_t i = 0; i < summary->nodes.count; i++)
        profile->has_joules &= summary->nodes.items[i].has_energy;
}

static bool note_unsampled_ranks(wp_summary *summary)
{
    size_t sampled = summary->profile.sampled_ranks;
    return sampled == summary->ranks.count ||
           wp_summary_note(summary,
                           "Call stacks were sampled on only %zu of %zu ranks. The costliest code "
                           "is theirs, and the code on the critical path is not known.",
                           sampled, summary->ranks.count);
}

/* In a short run, a share is one or two samples. */
static bool is_notable(double part, double whole, double least_share, double samples)
{
    enum { LEAST_SAMPLES = 5 };
    return part > least_share * whole && part * samples >= LEAST_SAMPLES * whole;
}

static bool note_cut_stacks(wp_summary *summary)
{
    const wp_profile *profile = &summary->profile;
    return !is_notable(profile->cut_seconds, profile->seconds, 0.02, profile->samples) ||
           wp_summary_note(summary,
                           "The stacks of %.0f%% of the sampled time lack their outer callers, so "
                           "inclusive figures are lower bounds.",
                           100 * profile->cut_seconds / profile->seconds);
}

static bool note_stackless_time(wp_summary *summary, const wp_sampled_path *path)
{
    const double least_share = 0.1, least_seconds = 0.1;
    const wp_profile *profile = &summary->profile;
    if (profile->unsampled_seconds > WP_MAX(least_share * profile->seconds, least_seconds))
        return wp_summary_note(summary,
                               "%.0f%% of the useful time was not sampled, and is in no function.",
                               100 * profile->unsampled_seconds / profile->seconds);
    return path->stackless_seconds <= WP_MAX(least_share * path->seconds, least_seconds) ||
           wp_summary_note(summary,
                           "%.0f%% of the critical path has no samples, so each function's time on "
                           "it is a lower bound.",
                           100 * path->stackless_seconds / path->seconds);
}

static bool note_estimated_path(wp_summary *summary)
{
    return !summary->profile.has_path || !summary->path.is_estimated ||
           wp_summary_note(
               summary,
               "The code on the critical path is estimated from when each rank was busy. That "
               "misses an imbalance that moves faster than the samples, which --exact-path "
               "finds.");
}

static bool note_apportioned(wp_summary *summary, const wp_layout *layout)
{
    const wp_profile *profile = &summary->profile;
    return !is_notable(layout->apportioned_seconds, profile->seconds, 0.05, profile->samples) ||
           wp_summary_note(summary,
                           "%.0f%% of the sampled time is that of workers in parallel regions with "
                           "several callers. It is divided among those as the first thread's is, "
                           "so their inclusive time and excess are estimates.",
                           100 * layout->apportioned_seconds / profile->seconds);
}

/* A checkpoint has them only if a rank has asked for it, as at SIGTERM. */
static bool has_ticks(const wp_summary *summary)
{
    for (size_t i = 0; !summary->complete && i < summary->nodes.count; i++)
        if (!summary->nodes.items[i].has_ticks)
            return false;
    return true;
}

static bool can_walk_path(const wp_summary *summary)
{
    return summary->has_factors && summary->profile.sampled_ranks == summary->ranks.count &&
           has_ticks(summary);
}

static bool build(wp_summary *summary, wp_layout *layout, wp_sampled_path *path)
{
    wp_profile *profile = &summary->profile;
    bool can_walk = can_walk_path(summary);
    if (can_walk && !wp_walk_path(summary, path))
        return false;
    profile->path_samples = path->samples.count;
    profile->has_path = path->samples.count > 0;
    profile->has_excess_joules =
        profile->has_path && profile->has_joules && summary->has_energy_factors;
    return wp_lay_out_tree(summary, layout) && wp_sum_profile(summary, layout, path) &&
           (!can_walk || wp_find_verdict(summary, layout, path)) && wp_prune_profile(profile) &&
           note_unsampled_ranks(summary) && note_estimated_path(summary) &&
           note_cut_stacks(summary) && note_apportioned(summary, layout) &&
           note_stackless_time(summary, path);
}

bool wp_summary_build_profile(wp_summary *summary)
{
    survey_ranks(summary);
    wp_layout layout = {0};
    wp_sampled_path path = {0};
    bool whole = !summary->profile.has_stacks || build(summary, &layout, &path);
    wp_layout_release(&layout);
    free(path.samples.items);
    if (!whole)
        wp_profile_release(&summary->profile);
    return whole;
}

bool wp_summary_mark_path(wp_summary *summary)
{
    survey_ranks(summary);
    wp_sampled_path path = {0};
    bool whole =
        !summary->profile.has_stacks || !can_walk_path(summary) || wp_walk_path(summary, &path);
    free(path.samples.items);
    return whole;
}
