/*
 * Chains that run behind the program. A thread never waits for a chain: it goes on with the part
 * that it knows, and names the step that will bring the rest. Steps depend on each other as the
 * waits did, and each is worked out when the last chain that it needs has come. Any thread may call
 * these functions.
 */
#pragma once

#include "ledger/ledger.h"

enum {
    /* Some rank took part in the collective before it followed the path. */
    WP_CHAIN_PARTIAL = 1 << 0,
    /* It depends on a chain that was given up. */
    WP_CHAIN_DROPPED = 1 << 1,
    /* It is a thread's own, so it is not partial even if the thread's last wait was. */
    WP_CHAIN_OWN = 1 << 2
};

/* Zeros merge as nothing. */
typedef struct {
    wp_chain chain;     /* as far as it is known */
    int64_t entered_ns; /* by the job's clock: when the last of those who gave it made their call */
    wp_step_id step;    /* 0 if all is known */
    uint32_t marks;     /* WP_CHAIN_* */
} wp_deferred;

/* A step for a chain from another rank. 0 for want of memory. */
WP_EXPORT wp_step_id wp_step_open(void);

/* That chain has come. Works out the steps that waited for it, and runs their continuations. */
WP_EXPORT void wp_step_fill(wp_step_id id, const wp_deferred *known);

/*
 * A step is forgotten some hundreds of steps after it was worked out, unless it is held. Whoever
 * still names it then keeps the part that it knew. Either id may be 0.
 */
WP_EXPORT void wp_step_hold(wp_step_id id, wp_step_id released);

/*
 * For a step that other threads may come to name, and cannot hold. Some thousands of these are
 * remembered. If one is missed after all, that counts in wp_steps_lost.
 */
void wp_step_share(wp_step_id id);
extern _Atomic wp_step_id wp_last_shared_step;

/* How many steps and continuations are waiting. Each takes about 200 bytes. */
WP_EXPORT extern _Atomic size_t wp_steps_waiting;
/* How many there was no room for. Each may have left a chain too short. */
WP_EXPORT extern _Atomic size_t wp_steps_lost;

/* Takes in what its step has brought. False if that is still waiting. */
WP_EXPORT bool wp_deferred_settle(wp_deferred *deferred);

WP_EXPORT void wp_deferred_join(wp_deferred *deferred, const wp_deferred *other);

WP_INLINE void wp_deferred_merge_known(wp_deferred *deferred, const wp_deferred *other)
{
    wp_chain_merge(&deferred->chain, &other->chain);
    deferred->entered_ns = WP_MAX(deferred->entered_ns, other->entered_ns);
    deferred->marks = (deferred->marks | other->marks) & ~(uint32_t)WP_CHAIN_OWN;
}

WP_INLINE void wp_deferred_merge(wp_deferred *deferred, const wp_deferred *other)
{
    if (WP_UNLIKELY(deferred->step || other->step))
        wp_deferred_join(deferred, other);
    else
        wp_deferred_merge_known(deferred, other);
}

/* Makes it nothing if it proves to have been entered after this time. */
WP_EXPORT void wp_deferred_ignore_after(wp_deferred *deferred, int64_t latest_ns);

/* It gets a copy of its data, and must call no function of this file. */
typedef void wp_continuation(const wp_deferred *known, const void *data);
enum { WP_CONTINUATION_BYTES = 64 };

WP_EXPORT void wp_deferred_add_continuation(const wp_deferred *deferred,
                                            wp_continuation *continuation, const void *data,
                                            size_t size);

/*
 * Runs the continuation at once, or inside the wp_step_fill that makes the chain known. Those of
 * one thread's chains run in the order in which they were added.
 */
#define WP_WHEN_KNOWN(deferred, continuation, data)                                                \
    do {                                                                                           \
        _Static_assert(sizeof *(data) <= WP_CONTINUATION_BYTES, "a continuation's data must fit"); \
        if ((deferred)->step)                                                                      \
            wp_deferred_add_continuation(deferred, continuation, data, sizeof *(data));            \
        else                                                                                       \
            continuation(deferred, data);                                                          \
    } while (0)

WP_INLINE wp_deferred wp_thread_deferred(const wp_thread *thread, int64_t now_ns)
{
    return (wp_deferred){wp_thread_chain(thread, now_ns), 0, thread->step, WP_CHAIN_OWN};
}

/* `merged` must include the thread's own chain. */
WP_INLINE void wp_thread_take(wp_thread *thread, const wp_deferred *merged, int64_t now_ns)
{
    wp_thread_merge(thread, &merged->chain, now_ns);
    thread->step = merged->step;
}
