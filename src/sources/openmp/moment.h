/* Points of a thread's execution that another thread may have to wait for. */
#pragma once

#include "ledger/deferred.h"
#include "ledger/recorder.h"

#include <sched.h>

/* The three chains that end at such a point. Zeros merge as nothing. */
typedef struct {
    int64_t rank_chain_ns;
    uint32_t generation; /* of the ledger; a moment from an earlier job means nothing */
    wp_step_id step;     /* what `chain` has yet to learn from other ranks */
    wp_chain chain;
} wp_moment;

WP_INLINE void wp_moment_share_step(wp_step_id step)
{
    if (WP_UNLIKELY(step) && step != WP_PEEK(wp_last_shared_step))
        wp_step_share(step);
}

WP_INLINE wp_moment wp_moment_of(const wp_thread *thread, int64_t now_ns)
{
    wp_moment_share_step(thread->step);
    return (wp_moment){wp_stopwatch_read(&thread->useful, now_ns) + WP_PEEK(thread->rank_lead_ns),
                       wp_recorder.generation, thread->step, wp_thread_chain(thread, now_ns)};
}

/*
 * For a moment that other threads will read, at the start of a cache line. Only its last holder
 * lies in a second line. That seldom changes, and so stays in their caches.
 */
WP_INLINE void wp_moment_publish(wp_moment *shared, const wp_moment *moment)
{
    enum { LAST = WP_HOLDER_COUNT - 1 };
    _Static_assert(sizeof *moment == WP_CACHE_LINE + sizeof(uint64_t), "one word is left over");
    __builtin_memcpy(shared, moment, WP_CACHE_LINE);
    if (shared->chain.holders.words[LAST] != moment->chain.holders.words[LAST])
        shared->chain.holders.words[LAST] = moment->chain.holders.words[LAST];
}

/* Merges the chains of two moments that wait for different steps. */
WP_COLD void wp_moment_join(wp_moment *moment, const wp_moment *other);

WP_INLINE void wp_moment_merge(wp_moment *moment, const wp_moment *other)
{
    if (moment->generation == other->generation) {
        if (WP_LIKELY(moment->step == other->step))
            wp_chain_merge(&moment->chain, &other->chain);
        else
            wp_moment_join(moment, other);
        moment->rank_chain_ns = WP_MAX(moment->rank_chain_ns, other->rank_chain_ns);
    } else if (moment->generation < other->generation) {
        *moment = *other;
    }
}

/* Gives it with what its step has brought, which is 0 then; or as it is, while that still waits. */
WP_COLD wp_moment wp_moment_settled(wp_moment moment);

/* Whether to wait for `other` would add nothing to what has come after `moment`. */
WP_INLINE bool wp_moment_covers(const wp_moment *moment, const wp_moment *other)
{
    if (other->generation != moment->generation)
        return true;
    bool is_alike = !other->step || other->step == moment->step;
    const wp_moment known = WP_LIKELY(is_alike) ? *other : wp_moment_settled(*other);
    return (is_alike || !known.step) && known.chain.useful_ns <= moment->chain.useful_ns &&
           known.chain.outside_openmp_ns <= moment->chain.outside_openmp_ns &&
           known.rank_chain_ns <= moment->rank_chain_ns;
}

WP_COLD void wp_moment_await_step(const wp_moment *moment, wp_thread *thread, int64_t now_ns);

/* The thread has waited for the moment until `now_ns`. */
WP_INLINE void wp_moment_await(const wp_moment *moment, wp_thread *thread, int64_t now_ns)
{
    if (moment->generation != wp_recorder.generation)
        return;
    if (WP_LIKELY(moment->step == thread->step))
        wp_thread_merge(thread, &moment->chain, now_ns);
    else
        wp_moment_await_step(moment, thread, now_ns);
    int64_t lead_ns = moment->rank_chain_ns - wp_stopwatch_read(&thread->useful, now_ns);
    WP_POKE(thread->rank_lead_ns, WP_MAX(lead_ns, WP_PEEK(thread->rank_lead_ns)));
}

/* The same for a moment that comes after all that the thread has done, and so has its step too. */
WP_INLINE void wp_moment_succeed(const wp_moment *moment, wp_thread *thread, int64_t now_ns)
{
    if (WP_UNLIKELY(moment->step != thread->step) && moment->generation == wp_recorder.generation &&
        moment->chain.useful_ns >= wp_thread_chain(thread, now_ns).useful_ns)
        thread->step = moment->step;
    wp_moment_await(moment, thread, now_ns);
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
