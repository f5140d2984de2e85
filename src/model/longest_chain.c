#include "model/longest_chain.h"

#include "base/compiler.h"

#include <math.h>

int64_t wp_longest_exact_chain_ns(const wp_chain_estimate *ranks, size_t count, int64_t least_ns)
{
    for (size_t i = 0; i < count; i++)
        if (!ranks[i].uncertainty_ns)
            least_ns = WP_MAX(least_ns, ranks[i].length_ns);
    return least_ns;
}

static int64_t best_lower_bound_ns(const wp_chain_estimate *ranks, size_t count)
{
    int64_t bound_ns = 0;
    for (size_t i = 0; i < count; i++)
        bound_ns = WP_MAX(bound_ns, ranks[i].length_ns - ranks[i].uncertainty_ns);
    return bound_ns;
}

static bool may_be_longest(const wp_chain_estimate *rank, int64_t bound_ns)
{
    return rank->uncertainty_ns && rank->uncertainty_ns >= bound_ns - rank->length_ns;
}

static int64_t whole_ns(double time_ns)
{
    return time_ns < 0x1p63 ? llround(time_ns) : INT64_MAX;
}

/*
 * Of the ranks that reach `bound_ns`, by inverse variance. An exact rank has no weight: an infinite
 * one would make the run pass for exact, though another rank's chain may well be longer.
 */
static wp_chain_estimate weighted_mean(const wp_chain_estimate *ranks, size_t count,
                                       int64_t bound_ns)
{
    int64_t least_ns = INT64_MAX;
    for (const wp_chain_estimate *rank = ranks; rank < ranks + count; rank++)
        if (may_be_longest(rank, bound_ns))
            least_ns = WP_MIN(least_ns, rank->uncertainty_ns);
    double weights = 0, length_ns = 0, uncertainty_ns = 0;
    for (const wp_chain_estimate *rank = ranks; rank < ranks + count; rank++) {
        /* A much wider interval is a guess, and would only spoil the others. */
        if (!may_be_longest(rank, bound_ns) || rank->uncertainty_ns / 2 > least_ns)
            continue;
        double weight = 1 / ((double)rank->uncertainty_ns * (double)rank->uncertainty_ns);
        weights += weight;
        length_ns += weight * (double)rank->length_ns;
        uncertainty_ns += weight * (double)rank->uncertainty_ns;
    }
    if (weights == 0)
        return (wp_chain_estimate){0};
    return (wp_chain_estimate){whole_ns(length_ns / weights), whole_ns(uncertainty_ns / weights)};
}

wp_chain_interval wp_longest_chain(const wp_chain_estimate *ranks, size_t count, int64_t least_ns,
                                   int64_t most_ns)
{
    least_ns = WP_MIN(wp_longest_exact_chain_ns(ranks, count, least_ns), most_ns);
    int64_t bound_ns = best_lower_bound_ns(ranks, count);
    wp_chain_estimate mean = weighted_mean(ranks, count, bound_ns);
    int64_t length_ns = WP_MAX(mean.length_ns, bound_ns);
    length_ns = WP_MIN(WP_MAX(length_ns, least_ns), most_ns);
    /* The surest rank need not be the one with the longest chain. */
    int64_t above_ns = mean.uncertainty_ns;
    for (size_t i = 0; i < count; i++)
        above_ns = WP_MAX(above_ns, ranks[i].length_ns - length_ns);
    /* Around the clamped length, so that an estimate that was far out does not end as certain. */
    return (wp_chain_interval){length_ns,
                               length_ns - WP_MIN(mean.uncertainty_ns, length_ns - least_ns),
                               length_ns + WP_MIN(above_ns, most_ns - length_ns)};
}

int64_t wp_chain_uncertainty_ns(const wp_chain_interval *interval)
{
    return WP_MAX(interval->length_ns - interval->least_ns,
                  interval->most_ns - interval->length_ns);
}
