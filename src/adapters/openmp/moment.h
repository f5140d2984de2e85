/* Points of a thread's execution that another thread may have to wait for. */
#pragma once

#include "runtime/runtime.h"

#include <sched.h>

/* The three chains that end at such a point. It fills a cache line. Zeros merge as nothing. */
typedef struct {
    wp_chain chain;
    int64_t rank_chain_ns;
    uint32_t generation; /* of the ledger; a moment from an earlier job means nothing */
} wp_moment;

WP_INLINE wp_moment wp_moment_of(const wp_thread *thread, int64_t now_ns)
{
    return (wp_moment){wp_thread_chain(thread, now_ns),
                       wp_stopwatch_read(&thread->useful, now_ns) + WP_PEEK(thread->rank_lead_ns),
                       wp_runtime.generation};
}

WP_INLINE void wp_moment_merge(wp_moment *moment, const wp_moment *other)
{
    if (moment->generation == other->generation) {
        wp_chain_merge(&moment->chain, &other->chain);
        moment->rank_chain_ns = WP_MAX(moment->rank_chain_ns, other->rank_chain_ns);
    } else if (moment->generation < other->generation) {
        *moment = *other;
    }
}

/* Whether to wait for `other` would add nothing to what has come after `moment`. */
WP_INLINE bool wp_moment_covers(const wp_moment *moment, const wp_moment *other)
{
    return other->generation != moment->generation ||
           (other->chain.useful_ns <= moment->chain.useful_ns &&
            other->chain.outside_openmp_ns <= moment->chain.outside_openmp_ns &&
            other->rank_chain_ns <= moment->rank_chain_ns);
}

/* The thread has waited for the moment until `now_ns`. */
WP_INLINE void wp_moment_await(const wp_moment *moment, wp_thread *thread, int64_t now_ns)
{
    if (moment->generation != wp_runtime.generation)
        return;
    wp_thread_merge(thread, &moment->chain, now_ns);
    int64_t lead_ns = moment->rank_chain_ns - wp_stopwatch_read(&thread->useful, now_ns);
    WP_POKE(thread->rank_lead_ns, WP_MAX(lead_ns, WP_PEEK(thread->rank_lead_ns)));
}

/* For a flag that is held for a few instructions at a time. */
WP_INLINE void wp_spin_lock(atomic_bool *busy)
{
    enum { SPINS_BEFORE_YIELDING = 1000 };
    while (WP_UNLIKELY(atomic_exchange_explicit(busy, true, memory_order_acquire)))
        for (int spins = 0; WP_PEEK(*busy); spins++)
            if (spins >= SPINS_BEFORE_YIELDING)
                sched_yield();
}

WP_INLINE void wp_spin_unlock(atomic_bool *busy)
{
    atomic_store_explicit(busy, false, memory_order_release);
}

/* The latest of the moments that several threads add. The flag is held for one merge at a time. */
typedef struct {
    atomic_bool busy;
    wp_moment latest;
} wp_meeting;

WP_INLINE void wp_meeting_enter(wp_meeting *meeting)
{
    wp_spin_lock(&meeting->busy);
}

WP_INLINE void wp_meeting_leave(wp_meeting *meeting)
{
    wp_spin_unlock(&meeting->busy);
}

WP_INLINE void wp_meeting_add(wp_meeting *meeting, const wp_moment *moment)
{
    wp_meeting_enter(meeting);
    wp_moment_merge(&meeting->latest, moment);
    wp_meeting_leave(meeting);
}

/* Only while no other thread can add to it. */
WP_INLINE void wp_meeting_reset(wp_meeting *meeting)
{
    meeting->latest.generation = 0;
}
