#include "analysis/profile/path.h"

#include "analysis/profile/relay.h"
#include "base/clock.h"
#include "format/results/ticks.h"

#include <math.h>
#include <stdlib.h>

/* Where the path is estimated, only the chains inside a rank are whole. */
static int64_t chain_ns(const wp_summary *summary, const wp_rank_summary *rank)
{
    return summary->path.is_estimated ? rank->record.rank_chain_ns : rank->record.critical_path_ns;
}

static const wp_rank_summary *longest_rank(const wp_summary *summary)
{
    const wp_rank_summary *longest = summary->ranks.items;
    for (size_t i = 1; i < summary->ranks.count; i++)
        if (chain_ns(summary, &summary->ranks.items[i]) > chain_ns(summary, longest))
            longest = &summary->ranks.items[i];
    return longest;
}

static bool is_trusted(const wp_summary *summary, uint64_t reference, int64_t rank)
{
    return !summary->path.is_estimated || wp_tick_rank(reference) == (uint64_t)rank;
}

static wp_tick_position find_end(const wp_summary *summary, const wp_rank_summary *rank)
{
    uint64_t last = (uint64_t)rank->sampling.last_tick;
    return is_trusted(summary, last, rank->record.rank)
               ? wp_tick_log_find(&summary->ticks, last)
               : wp_tick_log_last_of(&summary->ticks, rank->record.rank, 0);
}

/* `at` is the first sample of its tick. */
static wp_tick_position find_parent(const wp_summary *summary, wp_tick_position at)
{
    uint64_t parent = summary->ticks.ticks.items[at.index].parent;
    if (parent == WP_NO_TICK ||
        (parent != WP_PREVIOUS_TICK && is_trusted(summary, parent, at.thread->rank)))
        return wp_tick_log_find(&summary->ticks, parent);
    return (wp_tick_position){at.index > at.thread->first ? at.thread : NULL, at.index - 1};
}

/* With a `relay`, only the samples from while that rank had the path. */
static bool collect(wp_summary *summary, size_t rank, const wp_relay *relay, wp_sampled_path *path)
{
    wp_tick_position at = find_end(summary, &summary->ranks.items[rank]);
    bool was_close = false;
    /* Only damaged results lead in a circle. */
    for (wp_tick *tick; at.thread && !(tick = &summary->ticks.ticks.items[at.index])->is_visited;) {
        tick->is_visited = true;
        bool has_more = at.index > at.thread->first && tick[-1].number == tick->number;
        /* Where a thread has had several since it last waited, so have its rivals. */
        wp_path_sample sample = {
            tick->frame, at.thread->rank, tick->seconds, was_close && !has_more,
            wp_tick_reference(at.thread->rank, at.thread->thread, tick->number)};
        tick->is_on_path = !relay || wp_relay_rank_at(relay, tick->at_seconds) == rank;
        if (tick->is_on_path && tick->frame != WP_NO_TICK_FRAME && tick->seconds > 0 &&
            !WP_ADD_COPY(path->samples, sample))
            return false;
        was_close = !has_more && tick->parent_was_close;
        at = has_more ? (wp_tick_position){at.thread, at.index - 1} : find_parent(summary, at);
    }
    return true;
}

static bool collect_estimate(wp_summary *summary, size_t busiest, wp_sampled_path *path)
{
    wp_relay relay = {0};
    bool whole = wp_find_relay(summary, busiest, &relay);
    for (size_t i = 0; whole && i < relay.legs.count; i++)
        whole = collect(summary, relay.legs.items[i].rank, &relay, path);
    path->seconds = WP_MIN(relay.seconds, wp_seconds((double)summary->rungs.critical_path_ns));
    free(relay.legs.items);
    return whole;
}

/* Of threads that are level, each one's samples get on the path. That is where any surplus is. */
static void discount_close_samples(wp_sampled_path *path, size_t threads)
{
    double surplus = -path->seconds, close = 0;
    for (size_t i = 0; i < path->samples.count; i++) {
        surplus += path->samples.items[i].seconds;
        close += path->samples.items[i].is_close ? path->samples.items[i].seconds : 0;
    }
    for (size_t i = 0; surplus > 0 && i < path->samples.count; i++)
        if (path->samples.items[i].is_close)
            path->samples.items[i].seconds *= WP_MAX(1 - surplus / close, 1 / (double)threads);
}

/* A long call is timed, and so is as certain as the samples that it stands for. */
static double sum_squares(const wp_summary *summary, const wp_sampled_path *path)
{
    double squares = 0, period = 0.01;
    for (size_t i = 0; i < path->samples.count; i++) {
        const wp_path_sample *sample = &path->samples.items[i];
        bool computes = summary->stacks.frames.items[sample->frame].kind == WP_TIME_COMPUTING;
        period = computes ? sample->seconds : period;
        squares += sample->seconds * WP_MIN(sample->seconds, period);
    }
    return squares;
}

/* A shortfall that chance cannot explain is time that was not seen, and no function's. */
static void fit_to_length(const wp_summary *summary, wp_sampled_path *path)
{
    const double standard_errors = 3, slack = 0.02;
    discount_close_samples(path, summary->threads.count);
    double sum = 0, squares = sum_squares(summary, path);
    for (size_t i = 0; i < path->samples.count; i++)
        sum += path->samples.items[i].seconds;
    if (!path->samples.count)
        return;
    path->effective_samples = sum * sum / squares;
    if (sum * (1 + standard_errors / sqrt(path->effective_samples)) < path->seconds * (1 - slack)) {
        path->stackless_seconds = path->seconds - sum;
        return;
    }
    for (size_t i = 0; i < path->samples.count; i++)
        path->samples.items[i].seconds *= path->seconds / sum;
}

bool wp_walk_path(wp_summary *summary, wp_sampled_path *path)
{
    const wp_rank_summary *rank = longest_rank(summary);
    path->seconds = wp_seconds((double)chain_ns(summary, rank));
    size_t index = (size_t)(rank - summary->ranks.items);
    if (path->seconds > 0 && !(summary->path.is_estimated ? collect_estimate(summary, index, path)
                                                          : collect(summary, index, NULL, path)))
        return false;
    fit_to_length(summary, path);
    return true;
}
