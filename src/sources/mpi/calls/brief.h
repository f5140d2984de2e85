/*
 * The commonest calls, where nothing is wanted but their counts, bytes and time. Such a call keeps
 * its state in registers, and so costs little more than its two readings of the clock.
 */
#pragma once

#include "sources/mpi/calls/requests.h"

/* Anything unusual takes the full wrapper. */
WP_INLINE bool wp_may_be_brief(void)
{
    if (!wp_mpi.brief)
        return false;
    const wp_thread *thread = wp_this_thread;
    return WP_LIKELY(WP_PEEK(wp_recorder.recording) && thread && !thread->open_frame &&
                     !wp_open_binding.caller && !wp_requests.count && wp_time_counts());
}

/* Gives the cycle counter. */
WP_INLINE uint64_t wp_brief_enter(wp_call_id id, const void *frame)
{
    wp_thread *thread = wp_this_thread;
    thread->open_frame = frame;
    thread->open_call = id;
    return wp_clock_ticks();
}

/* A stop marker that another thread passes meanwhile holds from the end of the call. */
WP_INLINE void wp_brief_leave(wp_call_id id, uint64_t begin, uint64_t bytes)
{
    int64_t time_ns = wp_clock_span_ns(&wp_recorder.clock, begin);
    wp_thread *thread = wp_this_thread;
    thread->open_frame = NULL;
    wp_wait_was(thread, time_ns);
    if (wp_mpi.count) {
        wp_mpi.count(id, bytes, time_ns);
        if (!wp_mpi.keeps_ledger)
            return;
    }
    wp_tally *tally = thread->tallies[id];
    wp_tally_add(WP_LIKELY(tally) ? tally : wp_recorder_add_tally(thread, id), bytes, time_ns);
}

/* These give the bytes of a call that has succeeded. */
WP_INLINE uint64_t wp_brief_posted(int64_t count, MPI_Datatype type, int peer)
{
    return peer == MPI_PROC_NULL ? 0 : wp_bytes(count, type);
}

WP_INLINE uint64_t wp_brief_sent(int64_t count, MPI_Datatype type, int to, MPI_Comm handle)
{
    uint64_t bytes = wp_brief_posted(count, type, to);
    wp_comm *comm = wp_mpi.keeps_ledger ? wp_comm_get(handle) : NULL;
    wp_peer *peer = comm ? wp_comm_peer(comm, to) : NULL;
    if (peer)
        wp_peer_count_message(peer, bytes);
    return bytes;
}
