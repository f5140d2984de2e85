#include "analysis/causes.h"

#include "base/clock.h"

wp_factor_row wp_factor_row_of(wp_runtime runtime, wp_factor factor)
{
    wp_factor_row row = {runtime, factor, wp_causes_of(runtime, factor)};
    bool is_all = runtime == WP_ALL_RUNTIMES, is_top = factor == WP_FACTOR_PARALLEL;
    row.depth = !is_all && !is_top;
    for (wp_factor part = factor; part != WP_FACTOR_PARALLEL; part = wp_factor_table[part].whole)
        row.depth++;
    snprintf(row.key, sizeof row.key, "%s%s%s", is_all ? "" : wp_runtime_table[runtime].key,
             is_all ? "" : "_", wp_factor_table[factor].key);
    snprintf(row.label, sizeof row.label, !is_all && is_top ? "%s alone" : "%s",
             is_all ? wp_factor_table[factor].name : wp_runtime_table[runtime].name);
    /* Not toupper, which follows the locale of a measured program. */
    if (row.label[0] >= 'a')
        row.label[0] += 'A' - 'a';
    return row;
}

wp_factor_rows wp_list_factors(bool divided, bool with_alone)
{
    wp_factor_rows rows = {0};
    for (wp_factor factor = 0; factor < WP_FACTOR_COUNT; factor++)
        for (wp_runtime runtime = 0; runtime < WP_RUNTIME_COUNT; runtime++)
            if (runtime == WP_ALL_RUNTIMES ||
                (divided && wp_factor_is_leaf(factor) && wp_causes_of(runtime, factor)))
                rows.items[rows.count++] = wp_factor_row_of(runtime, factor);
    for (wp_runtime runtime = WP_ALL_RUNTIMES + 1; with_alone && runtime < WP_RUNTIME_COUNT;
         runtime++)
        rows.items[rows.count++] = wp_factor_row_of(runtime, WP_FACTOR_PARALLEL);
    return rows;
}

bool wp_causes_are_known(const wp_summary *summary, wp_cause_set causes)
{
    bool needs_openmp = causes & wp_causes_of(WP_RUNTIME_OPENMP, WP_FACTOR_PARALLEL);
    return summary->has_factors && !(needs_openmp && summary->openmp_unobserved);
}

wp_cause wp_largest_loss(const wp_summary *summary)
{
    wp_cause largest = WP_CAUSE_COUNT;
    double most_seconds = 0;
    for (wp_cause cause = 0; cause < WP_CAUSE_COUNT; cause++) {
        double seconds = wp_ladder_loss(&summary->thread_seconds, cause);
        if (wp_causes_are_known(summary, wp_cause_bit(cause)) && seconds > most_seconds) {
            largest = cause;
            most_seconds = seconds;
        }
    }
    return largest;
}

static bool is_stuck_for_half_of(const wp_summary *summary, double elapsed_seconds)
{
    return !summary->complete && wp_seconds((double)wp_stands_stuck_ns(&summary->stands)) >=
                                     WP_MAX(elapsed_seconds / 2, 1);
}

bool wp_is_standstill(const wp_summary *summary, wp_cause cause)
{
    return cause != WP_CAUSE_COUNT && wp_cause_table[cause].factor == WP_FACTOR_TRANSFER &&
           is_stuck_for_half_of(summary, wp_ladder_loss(&summary->thread_seconds, cause) /
                                             (double)summary->threads.count);
}

bool wp_stands_still(const wp_summary *summary)
{
    wp_cause cause = wp_largest_loss(summary);
    return cause == WP_CAUSE_COUNT
               ? is_stuck_for_half_of(summary, wp_seconds((double)summary->rungs.elapsed_ns))
               : wp_is_standstill(summary, cause);
}

wp_cause wp_cause_to_blame(const wp_summary *summary)
{
    return summary->cpu_wait.is_largest_loss || wp_stands_still(summary) ? WP_CAUSE_COUNT
                                                                         : wp_largest_loss(summary);
}

bool wp_could_be_larger(const wp_summary *summary, wp_cause cause)
{
    wp_cause largest = wp_largest_loss(summary);
    return summary->path.is_estimated && largest != WP_CAUSE_COUNT &&
           !summary->cpu_wait.is_largest_loss &&
           wp_causes_are_known(summary, wp_cause_bit(cause)) &&
           wp_loss_can_exceed(&summary->path.bounds.seconds, cause, largest);
}
