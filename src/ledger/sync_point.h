/* Points of a thread's execution that another thread of its process may have to wait for. */
#pragma once

#include "ledger/deferred.h"
#include "ledger/recorder.h"
#include "ledger/ticks.h"

/* Zeros merge as nothing. */
typedef struct {
    uint32_t generation; /* of the ledger; a point of an earlier job means nothing */
    wp_step_id step;     /* what its chains have yet to learn from other ranks */
    wp_chains chains;
} wp_sync_point;

WP_INLINE void wp_share_new_step(wp_step_id step)
{
    if (WP_UNLIKELY(step) && step != WP_PEEK(wp_last_shared_step))
        wp_step_share(step);
}

WP_INLINE wp_sync_point wp_sync_point_of(const wp_thread *thread, int64_t now_ns)
{
    wp_ticks_catch_up();
    wp_share_new_step(thread->step);
    return (wp_sync_point){wp_recorder.generation, thread->step, wp_thread_chains(thread, now_ns)};
}

WP_INLINE wp_deferred wp_sync_point_deferred(const wp_sync_point *point)
{
    return (wp_deferred){point->chains.across_ranks, 0, point->step, WP_CHAIN_OWN};
}

/*
 * For a point that other threads will read, at the start of a cache line. Only its last two holders
 * lie in a second line. They seldom change, and so stay in their caches.
 */
WP_INLINE void wp_sync_point_publish(wp_sync_point *shared, const wp_sync_point *point)
{
    enum { LAST = WP_HOLDER_WORDS - 1 };
    _Static_assert(sizeof *point == WP_CACHE_LINE + sizeof(uint64_t), "one word is left over");
    __builtin_memcpy(shared, point, WP_CACHE_LINE);
    uint64_t last = point->chains.across_ranks.holders.words[LAST];
    if (shared->chains.across_ranks.holders.words[LAST] != last)
        shared->chains.across_ranks.holders.words[LAST] = last;
}

/* Merges the chains of two points that wait for different steps. */
WP_COLD void wp_sync_point_join(wp_sync_point *point, const wp_sync_point *other);

WP_INLINE void wp_sync_point_merge(wp_sync_point *point, const wp_sync_point *other)
{
    if (point->generation < other->generation)
        *point = *other;
    else if (point->generation == other->generation && WP_LIKELY(point->step == other->step))
        wp_chains_merge(&point->chains, &other->chains);
    else if (point->generation == other->generation)
        wp_sync_point_join(point, other);
}

/* Whether to wait for `other` would add nothing to what has come after `point`. */
WP_INLINE bool wp_sync_point_covers(const wp_sync_point *point, const wp_sync_point *other)
{
    if (other->generation != point->generation)
        return true;
    wp_deferred known = wp_sync_point_deferred(other);
    if (WP_UNLIKELY(other->step && other->step != point->step) && !wp_deferred_settle(&known))
        return false;
    return known.chain.useful_ns <= point->chains.across_ranks.useful_ns &&
           known.chain.outside_openmp_ns <= point->chains.across_ranks.outside_openmp_ns &&
           other->chains.within_rank_ns <= point->chains.within_rank_ns;
}

WP_EXPORT WP_COLD void wp_thread_await_step(wp_thread *thread, const wp_sync_point *point,
                                            int64_t now_ns);

/* The thread has waited for the point until `now_ns`. */
WP_INLINE void wp_thread_await(wp_thread *thread, const wp_sync_point *point, int64_t now_ns)
{
    if (point->generation != wp_recorder.generation)
        return;
    wp_ticks_catch_up();
    if (WP_LIKELY(point->step == thread->step))
        wp_thread_merge(thread, &point->chains.across_ranks, now_ns);
    else
        wp_thread_await_step(thread, point, now_ns);
    int64_t lead_ns = point->chains.within_rank_ns - wp_thread_useful_ns(thread, now_ns);
    WP_POKE(thread->within_rank_lead_ns, WP_MAX(lead_ns, WP_PEEK(thread->within_rank_lead_ns)));
}

/* The same for a point that comes after all that the thread has done, and so has its step too. */
WP_INLINE void wp_thread_succeed(wp_thread *thread, const wp_sync_point *point, int64_t now_ns)
{
    wp_ticks_catch_up();
    if (WP_UNLIKELY(point->step != thread->step) && point->generation == wp_recorder.generation &&
        point->chains.across_ranks.useful_ns >= wp_thread_chain(thread, now_ns).useful_ns)
        thread->step = point->step;
    wp_thread_await(thread, point, now_ns);
}
