#include "ledger/ticks.h"

#include "base/scoped.h"
#include "ledger/deferred.h"
#include "ledger/listener.h"

static const _Atomic uint64_t no_samples;

WP_THREAD_LOCAL wp_tick_watch wp_this_tick_watch = {&no_samples};

void wp_ticks_watch(wp_tick_log *log)
{
    wp_this_tick_watch = (wp_tick_watch){log ? &log->has_head : &no_samples, 0, log};
}

/* The sample itself lengthens a gap, so the usual rule for one would take it for work. */
static bool is_between_polls(const wp_thread *slot, int64_t now_ns)
{
    enum { LEAST_POLLS = 4, LONGEST_GAP_NS = 100 * WP_NS_PER_US };
    const wp_polling *polling = &slot->polling;
    return polling->is_waiting && polling->spin.polls >= LEAST_POLLS &&
           wp_thread_useful_ns(slot, now_ns) - polling->useful_ns <
               LONGEST_GAP_NS + polling->excused_ns;
}

typedef struct {
    wp_tick_log *log;
    uint64_t number;
} tick_name;

static void set_parent(const wp_deferred *known, const void *data)
{
    const tick_name *name = data;
    if (WP_PEEK(name->log->open) - name->number < WP_TICKS_KEPT)
        WP_POKE(name->log->ticks[name->number % WP_TICKS_KEPT].parent,
                known->chain.reference & ~WP_BEGAN_USEFUL);
}

static void join_chain(wp_thread *slot, const tick_name *name, int64_t now_ns)
{
    wp_deferred own = wp_thread_deferred(slot, now_ns);
    wp_logged_tick *tick = &name->log->ticks[name->number % WP_TICKS_KEPT];
    WP_POKE(tick->end_ns, now_ns);
    WP_POKE(tick->within_rank_ns, wp_thread_within_rank_ns(slot, now_ns));
    set_parent(&own, name);
    if (own.step)
        WP_WHEN_KNOWN(&own, set_parent, name);
    WP_POKE(slot->reference, (own.chain.reference & WP_BEGAN_USEFUL) | WP_TICK_UNTRIED |
                                 (name->log->owner + name->number));
    WP_TELL_TRACE(useful_tick, slot, name->log->owner + name->number, now_ns);
}

void wp_tick_end(wp_tick_state without_slot)
{
    WP_KEEP_ERRNO;
    wp_tick_log *log = wp_this_tick_watch.log;
    const _Atomic uint64_t *offered = log ? atomic_load(&log->head) : NULL;
    if (offered)
        wp_this_tick_watch.head = offered;
    /* A head that is offered just now must still end the next tick. */
    uint64_t head = wp_this_tick_watch.seen = offered ? WP_PEEK(*offered) : 0;
    if (!log)
        return;
    tick_name name = {log, WP_PEEK(log->open)};
    wp_thread *slot = wp_this_thread;
    int64_t now_ns = slot ? wp_now_ns() : 0;
    /* Nothing has been measured since the last, and thinning would not make up for more ticks. */
    if (slot && now_ns == wp_this_tick_watch.ended_ns)
        return;
    wp_this_tick_watch.ended_ns = now_ns;
    wp_tick_state state = without_slot;
    if (slot)
        state = slot->waits_in || is_between_polls(slot, now_ns) ? WP_TICK_WAITING : WP_TICK_USEFUL;
    if (slot && state == WP_TICK_USEFUL)
        join_chain(slot, &name, now_ns);
    else
        WP_POKE(log->ticks[name.number % WP_TICKS_KEPT].end_ns, -1);
    WP_POKE(log->ticks[name.number % WP_TICKS_KEPT].end, 4 * head + state);
    atomic_store(&log->open, name.number + 1);
}
