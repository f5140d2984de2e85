/*
 * Follows the critical path from the start of the job, for as long as that keeps within each rank's
 * budget. The first rank that runs out ends the window for all, and names the time of the next. The
 * others learn of that from their node's shared memory, or from the peers of that window. No rank
 * waits for the news: one that has not heard only follows in vain for a while.
 */
#pragma once

#include "sources/mpi/path/chain_receiver.h"
#include "sources/mpi/path/chain_sender.h"
#include "sources/mpi/path/waits.h"

/* Collective, before the clock starts. */
void wp_following_start(void);

/* Ends the last window for good. Needs the lock. */
void wp_following_stop(void);

/* These take the lock. The first takes in chains, and begins or ends a window. */
void wp_path_attend(wp_call *call, int64_t clock_ns, bool has_returned);
/* The end of a call that has waited while the path is followed. */
void wp_follow_wait(wp_call *call);
void wp_path_flush(const wp_call *call);

/* Before a call hands out chains. */
WP_INLINE void wp_call_prepare(wp_call *call)
{
    call->may_block = true;
    if (call->begin_clock_ns >= WP_PEEK(wp_following.idle_until_ns))
        wp_path_attend(call, call->begin_clock_ns, false);
}

/* After it has, so that they are on their way before its own messages. */
WP_INLINE void wp_call_dispatch(const wp_call *call)
{
    if (wp_path_is_followed() && wp_mpi.has_remote_peers)
        wp_path_flush(call);
}

/* The chain of the call's thread as it entered. */
WP_INLINE wp_deferred wp_call_chain(const wp_call *call)
{
    wp_deferred chain = wp_thread_deferred(call->thread, call->begin_ns);
    chain.entered_ns = wp_job_time_ns(call->begin_clock_ns);
    return chain;
}

/* As wp_chain_send, with the call's own chain. */
WP_INLINE void wp_call_send_chain(const wp_call *call, wp_peer *peer, wp_channel channel,
                                  uint32_t reply)
{
    wp_deferred chain;
    if (wp_path_is_followed())
        chain = wp_call_chain(call);
    wp_chain_send(peer, channel, reply, &chain);
}

/* After the real call, and before it expects any chain: the call depends on other ranks. */
WP_INLINE void wp_call_has_waited(wp_call *call)
{
    if (call->waited)
        return;
    call->waited = true;
    int64_t clock_ns = wp_clock_now_ns(&wp_recorder.clock);
    if (!wp_path_is_followed() && clock_ns < WP_PEEK(wp_following.idle_until_ns)) {
        call->end_clock_ns = clock_ns;
        return;
    }
    wp_path_attend(call, clock_ns, true);
    call->follows = wp_path_is_followed();
    call->awaited = (wp_deferred){0};
}

/* The call could not have returned before the end of this chain. */
WP_INLINE void wp_call_await(wp_call *call, const wp_deferred *chain)
{
    if (call->follows)
        wp_deferred_merge(&call->awaited, chain);
}

/* The same, unless those who gave it made their calls only after this one had returned. */
void wp_call_await_if_earlier(wp_call *call, wp_deferred chain);

/* A call that returns now has not waited for one that was made after this time of the job. */
int64_t wp_latest_entry_ns(void);
