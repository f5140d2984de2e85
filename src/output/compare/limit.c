/*
 * What limits the scaling. Ideally the threads' time stays the same for the same work, so whatever
 * has added most to it is the limit: the computation, or one of the losses.
 */
#include "output/compare/figures.h"
#include "output/compare/phrases.h"

#include "analysis/path_estimate.h"

#include <math.h>

/* Of the larger run's time. Below this, the scaling is as good as ideal. */
#define LEAST_GROWTH 0.05

typedef struct {
    const char *key, *name;
    wp_cause_set causes; /* none for the computation */
    double seconds;
} growth;

static void keep_larger(growth *largest, growth other)
{
    if (other.seconds > largest->seconds)
        *largest = other;
}

static bool has_ladder(const wp_point *run)
{
    return wp_ladder_total(&run->thread_seconds) > 0;
}

static double thread_seconds(const wp_point *run)
{
    return has_ladder(run) ? wp_ladder_total(&run->thread_seconds) : run->threads * run->seconds;
}

/* A text report has only its factors. Each is the part that is left of what the next have left. */
static double lost_to(const wp_point *run, wp_factor factor)
{
    const wp_factors *all = &run->factors.all;
    double given = factor == WP_FACTOR_LOAD_BALANCE    ? all->communication
                   : factor == WP_FACTOR_SERIALISATION ? all->transfer
                                                       : 1;
    return thread_seconds(run) * given * (1 - run->factors.of[WP_ALL_RUNTIMES][factor]);
}

static growth largest_by_factor(const wp_pair *pair, double work)
{
    bool has_leaves = isfinite(lost_to(pair->before, WP_FACTOR_SERIALISATION) +
                               lost_to(pair->after, WP_FACTOR_SERIALISATION));
    growth largest = {0};
    for (wp_factor factor = 0; factor < WP_FACTOR_COUNT; factor++)
        if (wp_factor_is_leaf(factor) || (factor == WP_FACTOR_COMMUNICATION && !has_leaves))
            keep_larger(
                &largest,
                (growth){wp_factor_table[factor].key, wp_factor_table[factor].name,
                         wp_causes_of(WP_ALL_RUNTIMES, factor),
                         lost_to(pair->after, factor) - work * lost_to(pair->before, factor)});
    return largest;
}

static growth largest_by_cause(const wp_pair *pair, double work)
{
    growth largest = {0};
    for (wp_cause cause = 0; cause < WP_CAUSE_COUNT; cause++)
        keep_larger(&largest,
                    (growth){wp_cause_table[cause].key, wp_cause_table[cause].name,
                             wp_cause_bit(cause),
                             wp_ladder_loss(&pair->after->thread_seconds, cause) -
                                 work * wp_ladder_loss(&pair->before->thread_seconds, cause)});
    return largest;
}

static growth largest_growth(const wp_pair *pair, double work)
{
    double computation = pair->after->useful_seconds - work * pair->before->useful_seconds;
    if (!isfinite(computation + pair->before->factors.all.parallel +
                  pair->after->factors.all.parallel))
        return (growth){0};
    growth largest = has_ladder(pair->before) && has_ladder(pair->after)
                         ? largest_by_cause(pair, work)
                         : largest_by_factor(pair, work);
    keep_larger(&largest, (growth){"computation", "computation", 0, computation});
    return largest;
}

/* The site with the largest part in the loss, unless it had that in the base too. */
static const wp_change *site_behind(const wp_changes *changes, const growth *limit)
{
    const double least_share = 0.05;
    const wp_change_table *sites = &changes->tables[WP_COSTS_OF_SITES];
    const wp_change *best = NULL;
    for (size_t i = 0; i < sites->notable_count; i++) {
        const wp_change *site = &sites->list.items[i];
        bool is_of_runtime = limit->causes & wp_causes_of(site->code->runtime, WP_FACTOR_PARALLEL);
        if (!is_of_runtime || !wp_change_is_named(site, WP_IN_SECONDS, 1) ||
            site->in[WP_IN_SECONDS].change < least_share * limit->seconds)
            continue;
        if (site->code->causes & limit->causes)
            return site;
        best = best ? best : site;
    }
    return best;
}

static void say_code(wp_finding *finding, const wp_changes *changes, const growth *limit)
{
    const wp_change *code = finding->code = limit->causes
                                                ? site_behind(changes, limit)
                                                : wp_largest_function(changes, WP_IN_SECONDS, 1);
    if (!code) {
        wp_say(&finding->lead, "; no one %s clearly accounts for that",
               limit->causes ? "site" : "function");
        return;
    }
    wp_sentence label = wp_say_changed_code(code);
    if (!limit->causes)
        wp_say(&finding->lead, ", most of all in %s", label.text);
    else if (code->code->causes & limit->causes)
        wp_say(&finding->lead, "; it shows most in %s", label.text);
    else
        wp_say(&finding->lead, "; the waiting grew most in %s", label.text);
    bool is_for_work = limit->causes & ~wp_causes_of(WP_ALL_RUNTIMES, WP_FACTOR_TRANSFER);
    const char *awaited = is_for_work ? wp_waited_for(changes, code, WP_AFTER) : NULL;
    if (awaited)
        wp_say(&finding->lead, ", as threads wait for %s", wp_say_briefly(awaited).text);
}

static void say_limit(wp_finding *finding, const wp_pair *pair, double work)
{
    growth limit = largest_growth(pair, work);
    if (!(finding->limit = limit.key)) {
        wp_say(&finding->lead, "What limits it is not known, as a run lacks its factors.");
        return;
    }
    bool is_estimated = wp_loss_can_be_estimated(limit.causes) &&
                        (wp_followed_share(pair->before) < 1 || wp_followed_share(pair->after) < 1);
    wp_say(&finding->lead,
           limit.causes ? "The scaling is limited most by %s, whose loss grew by"
                        : "The scaling is limited most by the %s itself, which grew by",
           limit.name);
    wp_say(&finding->lead, " %s%s over all threads", is_estimated ? "an estimated " : "",
           wp_say_seconds(limit.seconds).text);
    if (pair->has_code)
        say_code(finding, &pair->changes, &limit);
    wp_say(&finding->lead, ".");
}

/* By how much of the longer time a repeat of either run differs from it. */
static double spread_of_repeats(const wp_study *study, const wp_pair *pair)
{
    double spread = 0;
    for (const wp_point *run = study->points; run < study->points + study->count; run++) {
        const wp_point *twin =
            wp_points_have_one_size(run, pair->before) ? pair->before : pair->after;
        if (wp_points_have_one_size(run, twin) && run->ranks == twin->ranks)
            spread = fmax(spread,
                          fabs(run->seconds - twin->seconds) / fmax(run->seconds, twin->seconds));
    }
    return spread;
}

static void say_speedup(wp_sentence *words, const wp_study *study, const wp_pair *pair)
{
    const wp_point *base = pair->before, *run = pair->after;
    wp_say(words, "From %.7g to %.7g threads (%s), the speed-up is %.2f, where %.2f is ideal.",
           base->threads, run->threads, wp_say_briefly(run->name).text,
           wp_study_work(study, run) * base->seconds / run->seconds, wp_ideal_speedup(study, run));
}

wp_finding wp_find_limit(const wp_study *study)
{
    wp_finding finding = {0};
    const wp_pair *pair = study->pairs.count ? study->pairs.items : NULL;
    if (!pair || !isfinite(pair->before->seconds / pair->after->seconds)) {
        wp_say(&finding.lead, "Nothing is concluded about the scaling: that takes a complete base "
                              "and a larger complete run, whose threads are known.");
        return finding;
    }
    if (pair->after->threads < pair->before->threads) {
        wp_say(&finding.lead,
               "Nothing is concluded about the scaling: the base is the largest run.");
        return finding;
    }
    say_speedup(&finding.detail, study, pair);
    double work = wp_study_work(study, pair->after), total = thread_seconds(pair->after);
    double added = total - work * thread_seconds(pair->before);
    double spread = spread_of_repeats(study, pair);
    if (added < LEAST_GROWTH * total) {
        wp_say(&finding.lead, "Up to %.7g threads, nothing limits the scaling much.",
               pair->after->threads);
    } else if (added <= spread * total) {
        wp_say(&finding.lead,
               "Nothing is concluded about the scaling: repeats of one run differ "
               "by %s, which is as much as it falls short.",
               wp_say_share(spread).text);
    } else if (pair->after->waits_for_cpu && !pair->before->waits_for_cpu) {
        finding.limit = "cpu_wait";
        wp_say(&finding.lead,
               "The scaling is limited most by CPUs: the threads of %s waited for one. "
               "Its report says why.",
               wp_say_briefly(pair->after->name).text);
    } else {
        say_limit(&finding, pair, work);
    }
    return finding;
}
