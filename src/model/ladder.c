#include "model/ladder.h"

#include "base/clock.h"

#define KEY_AND_REST(constant, key, ...) {#key, __VA_ARGS__},
#define ALL_BUT_RUNG(constant, rung, ...) {__VA_ARGS__},
#define RUNG(constant, rung, ...) rung,

const struct wp_runtime_info wp_runtime_table[] = {WP_RUNTIMES(KEY_AND_REST)};
const struct wp_factor_info wp_factor_table[] = {WP_FACTORS(KEY_AND_REST)};
const struct wp_cause_info wp_cause_table[] = {WP_CAUSES(ALL_BUT_RUNG)};

static bool is_part_of(wp_factor part, wp_factor whole)
{
    while (part != whole && part != WP_FACTOR_COUNT)
        part = wp_factor_table[part].whole;
    return part == whole;
}

bool wp_factor_is_leaf(wp_factor factor)
{
    return factor + 1 == WP_FACTOR_COUNT || wp_factor_table[factor + 1].whole != factor;
}

wp_cause_set wp_causes_of(wp_runtime runtime, wp_factor factor)
{
    wp_cause_set causes = 0;
    for (wp_cause cause = 0; cause < WP_CAUSE_COUNT; cause++)
        if ((runtime == WP_ALL_RUNTIMES || runtime == wp_cause_table[cause].runtime) &&
            is_part_of(wp_cause_table[cause].factor, factor))
            causes |= wp_cause_bit(cause);
    return causes;
}

void wp_ladder_add_thread(wp_ladder *seconds, wp_ladder *joules, const wp_run_rungs *run,
                          const wp_thread_rungs *thread)
{
    const int64_t measured_ns[WP_RUNG_COUNT] = {thread->useful_ns, WP_CAUSES(RUNG)};
    int64_t useful_ns = WP_MIN(thread->useful_ns, run->elapsed_ns);
    int64_t waiting_ns = run->elapsed_ns - useful_ns;
    int64_t rung_ns = useful_ns;
    for (int k = 0; k < WP_RUNG_COUNT; k++) {
        rung_ns = WP_MIN(WP_MAX(rung_ns, measured_ns[k]), run->elapsed_ns);
        /* A thread that never waited has no power while waiting; all its energy is useful. */
        double waited = waiting_ns ? (double)(rung_ns - useful_ns) / (double)waiting_ns : 1;
        seconds->rung[k] += wp_seconds((double)rung_ns);
        joules->rung[k] += thread->useful_j + waited * thread->waiting_j;
    }
}

double wp_ladder_losses(const wp_ladder *ladder, wp_cause_set causes)
{
    double loss = 0;
    for (wp_cause cause = 0; cause < WP_CAUSE_COUNT; cause++)
        if (causes & wp_cause_bit(cause))
            loss += wp_ladder_loss(ladder, cause);
    return loss;
}

wp_factor_tree wp_ladder_factors(const wp_ladder *ladder)
{
    wp_factor_tree leaves, tree;
    WP_EACH_FACTOR (runtime, factor)
        leaves.of[runtime][factor] = tree.of[runtime][factor] = 1;
    for (wp_cause cause = 0; cause < WP_CAUSE_COUNT; cause++) {
        double above = ladder->rung[cause + 1], step = above > 0 ? ladder->rung[cause] / above : 1;
        leaves.of[wp_cause_table[cause].runtime][wp_cause_table[cause].factor] *= step;
        leaves.of[WP_ALL_RUNTIMES][wp_cause_table[cause].factor] *= step;
    }
    WP_EACH_FACTOR (runtime, part)
        for (wp_factor whole = part; whole != WP_FACTOR_COUNT; whole = wp_factor_table[whole].whole)
            tree.of[runtime][whole] *= leaves.of[runtime][part];
    return tree;
}
