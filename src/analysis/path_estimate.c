#include "analysis/path_estimate.h"

#include "base/clock.h"
#include "model/longest_chain.h"

#include <math.h>
#include <stdlib.h>

static double share_followed_by(const wp_rank_summary *rank)
{
    return rank->has_estimate && rank->estimate.followed_ns < rank->record.elapsed_ns
               ? (double)rank->estimate.followed_ns / (double)rank->record.elapsed_ns
               : 1;
}

static double followed_share(const wp_summary *summary)
{
    /* Readers tell an estimate by a share below 1, so it must not round to that. */
    const double most = 0.999999;
    double shares = 0;
    for (size_t i = 0; i < summary->ranks.count; i++)
        shares += share_followed_by(&summary->ranks.items[i]);
    return WP_MIN(shares / (double)summary->ranks.count, most);
}

static void estimate_critical_path(wp_summary *summary, wp_chain_estimate *chains)
{
    wp_run_rungs *rungs = &summary->rungs;
    for (size_t i = 0; i < summary->ranks.count; i++) {
        const wp_rank_summary *rank = &summary->ranks.items[i];
        chains[i] =
            (wp_chain_estimate){rank->record.critical_path_ns, rank->estimate.uncertainty_ns};
    }
    wp_chain_interval path =
        wp_longest_chain(chains, summary->ranks.count,
                         WP_MAX(rungs->rank_chain_ns, rungs->most_useful_ns), rungs->elapsed_ns);
    rungs->critical_path_ns = path.length_ns;
    summary->path.uncertainty_ns = wp_chain_uncertainty_ns(&path);
    summary->path.bounds.rungs.critical_path_ns[WP_LEAST] = path.least_ns;
    summary->path.bounds.rungs.critical_path_ns[WP_MOST] = path.most_ns;
}

static bool was_never_in_openmp(const wp_rank_summary *rank)
{
    return (rank->thread_count <= 1 || rank->record.openmp_unobserved) &&
           rank->record.outside_openmp_ns >= rank->record.elapsed_ns;
}

/*
 * No interval is stored for this chain. That of the critical path serves to weigh the ranks, but
 * the bounds are only the certain ones.
 */
static void estimate_outside_openmp(wp_summary *summary, wp_chain_estimate *chains)
{
    wp_run_rungs *rungs = &summary->rungs;
    size_t count = summary->ranks.count;
    for (size_t i = 0; i < count; i++) {
        const wp_rank_summary *rank = &summary->ranks.items[i];
        bool is_exact = !rank->has_estimate || was_never_in_openmp(rank);
        chains[i] = (wp_chain_estimate){rank->record.outside_openmp_ns,
                                        is_exact ? 0 : WP_MAX(rank->estimate.uncertainty_ns, 1)};
    }
    rungs->outside_openmp_ns =
        wp_longest_chain(chains, count, rungs->critical_path_ns, rungs->elapsed_ns).length_ns;
    int64_t least_ns = wp_longest_exact_chain_ns(chains, count, 0);
    summary->path.bounds.rungs.outside_openmp_ns[WP_LEAST] = least_ns;
    summary->path.bounds.rungs.outside_openmp_ns[WP_MOST] = rungs->elapsed_ns;
    summary->path.is_openmp_estimated = least_ns < rungs->elapsed_ns;
}

bool wp_estimate_path(wp_summary *summary)
{
    summary->path.followed_share = 1;
    if (!summary->path.is_estimated)
        return true;
    wp_chain_estimate *chains = calloc(summary->ranks.count, sizeof *chains);
    if (!chains)
        return false;
    estimate_critical_path(summary, chains);
    estimate_outside_openmp(summary, chains);
    free(chains);
    summary->path.followed_share = followed_share(summary);
    /* Windows tell how long the path is, but not who held it in between. */
    summary->holders.list.count = 0;
    return true;
}

/* A rung drops out of a sum that has both the step up to it and the step up from it. */
static bool rests_on_rung_after(wp_cause_set causes, wp_cause cause)
{
    return !(causes & wp_cause_bit(cause)) != !(causes & wp_cause_bit(cause + 1));
}

bool wp_loss_can_be_estimated(wp_cause_set causes)
{
    return rests_on_rung_after(causes, WP_CAUSE_MPI_SERIALISATION) ||
           rests_on_rung_after(causes, WP_CAUSE_MPI_TRANSFER);
}

bool wp_loss_is_estimated(const wp_summary *summary, wp_cause_set causes)
{
    if (summary->path.is_openmp_estimated)
        return wp_loss_can_be_estimated(causes);
    return summary->path.is_estimated && rests_on_rung_after(causes, WP_CAUSE_MPI_SERIALISATION);
}

static wp_factor_tree uncertainties(const wp_summary *summary, const wp_corners *corners,
                                    const wp_ladder *ladder)
{
    wp_factor_tree tree = wp_ladder_factors(ladder);
    wp_factor_tree least = wp_factors_at(corners, WP_LEAST), most = wp_factors_at(corners, WP_MOST);
    WP_EACH_FACTOR (runtime, factor) {
        double *value = &tree.of[runtime][factor];
        *value =
            fmax(fabs(*value - least.of[runtime][factor]), fabs(*value - most.of[runtime][factor]));
        /* Rounding alone would leave it a little above 0. */
        if (!wp_loss_is_estimated(summary, wp_causes_of(runtime, factor)))
            *value = 0;
    }
    return tree;
}

wp_factor_tree wp_uncertainties_in_time(const wp_summary *summary)
{
    return uncertainties(summary, &summary->path.bounds.seconds, &summary->thread_seconds);
}

wp_factor_tree wp_uncertainties_in_energy(const wp_summary *summary)
{
    return uncertainties(summary, &summary->path.bounds.joules, &summary->joules);
}

wp_figure wp_say_followed(double share)
{
    return wp_say_figure("%.3g", share < 1 ? WP_MIN(100 * share, 99.9) : 100);
}

static wp_figure say_ns(int64_t time_ns, wp_rounding rounding)
{
    return wp_say_rounded_seconds(wp_seconds((double)time_ns), rounding);
}

wp_sentence wp_say_path_estimate(const wp_summary *summary)
{
    wp_sentence words = {0};
    wp_say(&words,
           "Serialisation and transfer are estimated: to keep the overhead low, the critical path "
           "was followed for %s%% of the run. It is %s +- %s long, with 95%% confidence. ",
           wp_say_followed(summary->path.followed_share).text,
           say_ns(summary->rungs.critical_path_ns, WP_ROUND_NEAREST).text,
           say_ns(summary->path.uncertainty_ns, WP_ROUND_UP).text);
    if (summary->path.is_openmp_estimated)
        wp_say(&words, "How transfer divides between MPI and OpenMP has no such interval. ");
    wp_say(&words, "'wattpath run --exact-path' follows all of the run.");
    return words;
}
