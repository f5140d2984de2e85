#include "sources/functions/waiting.h"

static int64_t waited_ns(const wp_thread *slot, int64_t now_ns)
{
    return now_ns - wp_thread_useful_ns(slot, now_ns);
}

/* A thread that has got its slot since its latest event starts from what the slot had then. */
wp_time_parts wp_waits_unsettled(const wp_function_thread *thread, const wp_thread *slot,
                                 int64_t since_ns, int64_t now_ns)
{
    bool is_known = WP_PEEK(thread->has_slot);
    int64_t waiting_ns = waited_ns(slot, now_ns) -
                         (is_known ? WP_PEEK(thread->waited_ns) : WP_PEEK(slot->waited_before_ns));
    int64_t leading_ns = wp_stopwatch_read(&slot->leading, now_ns) -
                         (is_known ? WP_PEEK(thread->led_ns) : WP_PEEK(slot->led_before_ns));
    int64_t most_ns = WP_MAX(now_ns - since_ns, 0);
    return (wp_time_parts){WP_MIN(WP_MAX(waiting_ns, 0), most_ns),
                           WP_MIN(WP_MAX(leading_ns, 0), most_ns)};
}

void wp_waits_reset(wp_function_waits *waits, wp_function_thread *thread)
{
    *waits = (wp_function_waits){WP_NEVER_QUIET, WP_NEVER_QUIET};
    WP_POKE(thread->has_slot, false);
}

static __attribute__((noinline)) void settle(wp_function_waits *waits, wp_function_thread *thread,
                                             wp_function_tally *tally, int64_t now_ns)
{
    const wp_thread *slot = wp_this_thread;
    bool is_new = slot != waits->slot;
    if (is_new)
        wp_waits_reset(waits, thread);
    if (!slot) {
        waits->quiet_word = 0;
        return;
    }
    int64_t since_ns = WP_MAX(WP_PEEK(thread->last_ns), waits->settled_ns);
    wp_time_parts due = wp_waits_unsettled(thread, slot, since_ns, now_ns);
    /* Time between polls turns into waiting afterwards. What does not fit yet goes to the next. */
    int64_t whole_ns = waited_ns(slot, now_ns);
    int64_t given_ns = is_new ? whole_ns : WP_PEEK(thread->waited_ns) + due.waiting_ns;
    /* In this order, a reader may miss a wait for a moment, but does not see it twice. */
    WP_POKE(thread->waited_ns, WP_MIN(given_ns, whole_ns));
    WP_POKE(thread->led_ns, wp_stopwatch_read(&slot->leading, now_ns));
    WP_POKE(thread->has_slot, true);
    if (WP_PEEK(slot->most_workers) > WP_PEEK(thread->most_workers))
        WP_POKE(thread->most_workers, WP_PEEK(slot->most_workers));
    atomic_thread_fence(memory_order_release);
    WP_BUMP(tally->waiting_ns, due.waiting_ns);
    WP_BUMP(tally->leading_ns, due.leading_ns);
    bool is_quiet = given_ns >= whole_ns && wp_stopwatch_runs(&slot->useful);
    *waits = (wp_function_waits){WP_NEVER_QUIET, WP_NEVER_QUIET, slot, now_ns};
    if (is_quiet)
        *(wp_stopwatch_runs(&slot->leading) ? &waits->leading_word : &waits->quiet_word) =
            WP_PEEK(slot->useful);
}

void wp_waits_settle(wp_function_waits *waits, wp_function_thread *thread, wp_function_tally *tally,
                     int64_t now_ns)
{
    const wp_thread *slot = wp_this_thread;
    if (!slot || WP_PEEK(slot->useful) != waits->leading_word) {
        settle(waits, thread, tally, now_ns);
        return;
    }
    WP_BUMP(thread->led_ns, now_ns - waits->settled_ns);
    WP_BUMP(tally->leading_ns, now_ns - waits->settled_ns);
    waits->settled_ns = now_ns;
}
