#include "analysis/profile/relay.h"

#include "base/clock.h"

#include <stdlib.h>

/* Of the time between two samples. Less can come from where the samples happened to fall. */
#define CLEAR_LEAD 0.4

/* The samples of a rank's first thread. Those from `later` on are not before the walk's time. */
typedef struct {
    const wp_tick *first, *later, *end;
    double chain_seconds; /* at the walk's time */
    double lead_seconds;  /* over the rank that has the path, since that has had it */
} course;

static double sample_before(course *rank, double seconds)
{
    while (rank->later > rank->first && rank->later[-1].at_seconds >= seconds)
        rank->later--;
    return rank->later > rank->first ? rank->later[-1].at_seconds : 0;
}

/* `seconds` must not grow from one call to the next. */
static double chain_at(course *rank, double seconds)
{
    double from = sample_before(rank, seconds);
    double chain = rank->later > rank->first ? rank->later[-1].chain_seconds : 0;
    if (rank->later == rank->end || rank->later->at_seconds <= from)
        return chain;
    return chain + (rank->later->chain_seconds - chain) * (seconds - from) /
                       (rank->later->at_seconds - from);
}

static double gain_since(course rank, double seconds)
{
    return rank.chain_seconds - chain_at(&rank, seconds);
}

static void list_courses(const wp_summary *summary, course *ranks, double end_seconds)
{
    for (size_t i = 0; i < summary->ranks.count; i++) {
        wp_tick_position last =
            wp_tick_log_last_of(&summary->ticks, summary->ranks.items[i].record.rank, 0);
        const wp_tick *ticks = summary->ticks.ticks.items;
        if (last.thread)
            ranks[i] = (course){ticks + last.thread->first, ticks + last.index + 1,
                                ticks + last.index + 1};
        ranks[i].chain_seconds = chain_at(&ranks[i], end_seconds);
    }
}

/* The rank with the largest lead, once the time back to `from` is in. */
static size_t find_rival(course *ranks, size_t count, size_t holder, double from)
{
    double own = gain_since(ranks[holder], from);
    size_t rival = holder;
    for (size_t i = 0; i < count; i++) {
        ranks[i].lead_seconds = WP_MAX(ranks[i].lead_seconds + gain_since(ranks[i], from) - own, 0);
        rival = ranks[i].lead_seconds > ranks[rival].lead_seconds ? i : rival;
    }
    return rival;
}

static bool walk(course *ranks, size_t count, size_t holder, double now, wp_relay *relay)
{
    enum { STEP_LIMIT = 1 << 15 };
    const double least_step = now / STEP_LIMIT / 16;
    for (int step = 1; now > 0; step++) {
        course own = ranks[holder];
        double from = step < STEP_LIMIT ? sample_before(&own, now - least_step) : 0;
        double gain = gain_since(ranks[holder], from);
        size_t rival = find_rival(ranks, count, holder, from);
        bool passes = from > 0 && ranks[rival].lead_seconds > CLEAR_LEAD * (now - from);
        /* The holder has waited. On average, half of its work since its last sample came after
         * that.
         */
        if (passes)
            from = now - WP_MAX(WP_MIN(gain, now - from) / 2, least_step);
        relay->seconds += passes ? gain / 2 : gain;
        if ((passes || from <= 0) && !WP_ADD_COPY(relay->legs, (wp_leg){holder, from}))
            return false;
        for (size_t i = 0; i < count; i++) {
            ranks[i].chain_seconds = chain_at(&ranks[i], from);
            ranks[i].lead_seconds *= !passes;
        }
        holder = passes ? rival : holder;
        now = from;
    }
    return true;
}

bool wp_find_relay(const wp_summary *summary, size_t busiest, wp_relay *relay)
{
    double end_seconds = wp_seconds((double)summary->rungs.elapsed_ns);
    course *ranks = calloc(summary->ranks.count, sizeof *ranks);
    if (!ranks)
        return false;
    list_courses(summary, ranks, end_seconds);
    bool whole = walk(ranks, summary->ranks.count, busiest, end_seconds, relay);
    free(ranks);
    double alone = wp_seconds((double)summary->ranks.items[busiest].record.rank_chain_ns);
    if (!whole || relay->seconds > alone)
        return whole;
    relay->legs.count = 0;
    relay->seconds = alone;
    return WP_ADD_COPY(relay->legs, (wp_leg){busiest});
}

size_t wp_relay_rank_at(const wp_relay *relay, double seconds)
{
    size_t low = 0;
    for (size_t high = relay->legs.count - 1; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (relay->legs.items[middle].from_seconds >= seconds)
            low = middle + 1;
        else
            high = middle;
    }
    return relay->legs.items[low].rank;
}
