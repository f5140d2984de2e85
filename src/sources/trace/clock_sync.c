#include "sources/trace/clock_sync.h"

#include "format/trace/trace_time.h"

/* A busy machine gets more tries, in the hope of one in which both sides are running. */
enum { ROUNDS = 64 };
#define GOOD_ROUND_TRIP_NS (50 * WP_NS_PER_US)
#define PATIENCE_NS (200 * WP_NS_PER_MS)

wp_clock_map wp_clock_map_between(const wp_clock *own, const wp_clock *node)
{
    if (!own->ns_per_tick_q32 || !node->ns_per_tick_q32)
        return (wp_clock_map){.ratio_q60 = INT64_C(1) << 60};
    __int128 ticks = (int64_t)(own->origin_ticks - node->origin_ticks);
    return (wp_clock_map){
        .own_ns = own->origin_ns,
        .node_ns = node->origin_ns + (int64_t)((ticks * node->ns_per_tick_q32) >> 32),
        .ratio_q60 = (int64_t)(((__int128)node->ns_per_tick_q32 << 60) / own->ns_per_tick_q32)};
}

typedef struct {
    int64_t own_ns, parent_ns, error_ns;
    wp_trace_clock parent;
} comparison;

/* The parent read its clock within a round trip, so the shortest one tells most. */
static comparison ask_parent(const wp_group *leaders, const wp_clock *clock)
{
    int parent = leaders->rank & (leaders->rank - 1);
    comparison best = {.error_ns = INT64_MAX};
    leaders->ops->receive(leaders, &best.parent, sizeof best.parent, parent);
    int64_t deadline_ns = wp_clock_now_ns(clock) + PATIENCE_NS, more = true;
    for (int round = 1; more; round++) {
        int64_t parent_ns, sent_ns = wp_clock_now_ns(clock);
        leaders->ops->send(leaders, &more, sizeof more, parent);
        leaders->ops->receive(leaders, &parent_ns, sizeof parent_ns, parent);
        int64_t half_ns = (wp_clock_now_ns(clock) - sent_ns + 1) / 2;
        if (half_ns < best.error_ns)
            best = (comparison){sent_ns + half_ns, parent_ns, half_ns, best.parent};
        more = sent_ns < deadline_ns && (round < ROUNDS || 2 * best.error_ns > GOOD_ROUND_TRIP_NS);
    }
    leaders->ops->send(leaders, &more, sizeof more, parent);
    return best;
}

static void answer_child(const wp_group *leaders, const wp_clock *clock, const wp_trace_clock *own,
                         int child)
{
    leaders->ops->send(leaders, own, sizeof *own, child);
    for (;;) {
        int64_t more;
        leaders->ops->receive(leaders, &more, sizeof more, child);
        if (!more)
            return;
        int64_t now_ns = wp_clock_now_ns(clock);
        leaders->ops->send(leaders, &now_ns, sizeof now_ns, child);
    }
}

/* The largest subtree goes first, so that all are done after log2(nodes) steps. */
static void answer_children(const wp_group *leaders, const wp_clock *clock,
                            const wp_trace_clock *own)
{
    int rank = leaders->rank;
    for (int step = rank ? (rank & -rank) / 2 : 1 << 30; step > 0; step /= 2)
        if (step < leaders->size - rank)
            answer_child(leaders, clock, own, rank + step);
}

static int64_t in_trace(const wp_trace_clock *clock, int64_t node_ns)
{
    return wp_trace_time_ns(clock, wp_trace_drift(clock), node_ns);
}

void wp_clock_sync_start(wp_clock_sync *sync, const wp_group *leaders, const wp_clock *clock)
{
    *sync = (wp_clock_sync){.clock.first.node_ns = wp_clock_now_ns(clock)};
    if (leaders->rank != 0) {
        comparison found = ask_parent(leaders, clock);
        sync->first_parent_ns = found.parent_ns;
        sync->first_error_ns = found.error_ns;
        sync->clock.first =
            (wp_trace_moment){found.own_ns, in_trace(&found.parent, found.parent_ns)};
        sync->clock.uncertainty_ns = found.parent.uncertainty_ns + found.error_ns;
    }
    sync->clock.last = sync->clock.first;
    answer_children(leaders, clock, &sync->clock);
}

void wp_clock_sync_finish(wp_clock_sync *sync, const wp_group *leaders, const wp_clock *clock)
{
    if (leaders->rank == 0) {
        int64_t now_ns = wp_clock_now_ns(clock);
        sync->clock.last = (wp_trace_moment){now_ns, now_ns - sync->clock.first.node_ns};
    } else {
        comparison found = ask_parent(leaders, clock);
        /* The parent's drift is known only now, so the first moment is placed again. */
        sync->clock.first.trace_ns = in_trace(&found.parent, sync->first_parent_ns);
        sync->clock.last =
            (wp_trace_moment){found.own_ns, in_trace(&found.parent, found.parent_ns)};
        sync->clock.uncertainty_ns =
            found.parent.uncertainty_ns + WP_MAX(found.error_ns, sync->first_error_ns);
    }
    answer_children(leaders, clock, &sync->clock);
}
