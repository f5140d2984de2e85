/*
 * The commonest calls, where nothing is wanted but their counts, bytes and time. Such a call keeps
 * its state in registers, and so costs little more than its two readings of the clock.
 */
#pragma once

#include "sources/mpi/calls/polls.h"
#include "sources/mpi/calls/requests.h"
#include "sources/mpi/calls/stands.h"

/* Anything unusual takes the full wrapper. */
WP_INLINE bool wp_may_be_brief(void)
{
    if (!wp_mpi.brief)
        return false;
    return WP_LIKELY(WP_PEEK(wp_recorder.recording) && wp_slot_at_work() &&
                     !wp_open_binding.caller && wp_time_counts());
}

/* Gives the cycle counter. */
WP_INLINE uint64_t wp_brief_enter(wp_call_id id, const void *frame, wp_parties parties)
{
    wp_thread *thread = wp_this_thread;
    wp_call_open(thread, id, frame);
    wp_stand_turn turn =
        wp_stand_describe(&thread->stand, id, __builtin_return_address(0), parties);
    uint64_t begin = wp_clock_ticks();
    if (!parties.is_poll || turn.details)
        wp_stand_enter(&thread->stand, turn.bits + WP_STAND_TICKS, begin);
    return begin;
}

/* Gives the time of a call that is no poll. */
WP_INLINE int64_t wp_brief_end(uint64_t begin)
{
    uint64_t ticks = wp_clock_ticks() - begin;
    wp_stand_leave_after(&wp_this_thread->stand, ticks);
    return wp_clock_ticks_ns(&wp_recorder.clock, ticks);
}

/*
 * Whether the call is still to be counted in the ledger. A stop marker that another thread passes
 * meanwhile holds from the end of the call.
 */
WP_INLINE bool wp_brief_close(wp_call_id id, int64_t time_ns, uint64_t bytes)
{
    wp_thread *thread = wp_this_thread;
    thread->open_frame = NULL;
    wp_wait_was(thread, time_ns);
    if (!wp_mpi.count)
        return true;
    wp_mpi.count(id, bytes, time_ns);
    return wp_mpi.keeps_ledger;
}

WP_INLINE void wp_brief_leave(wp_call_id id, uint64_t begin, uint64_t bytes)
{
    int64_t time_ns = wp_brief_end(begin);
    if (wp_brief_close(id, time_ns, bytes))
        wp_tally_add(wp_tally_of(wp_this_thread, id), bytes, time_ns);
}

/* For a receive into a buffer of these bytes. */
WP_INLINE void wp_brief_leave_expecting(wp_call_id id, uint64_t begin, uint64_t bytes,
                                        const MPI_Request *handle)
{
    int64_t time_ns = wp_brief_end(begin);
    if (!wp_brief_close(id, time_ns, bytes))
        return;
    wp_tally_add(wp_tally_of(wp_this_thread, id), 0, time_ns);
    wp_request *request = bytes ? wp_request_add_arrival(*handle, bytes) : NULL;
    if (request && (request->counted = wp_counted_call_new(id)))
        request->counted->time_ns = time_ns;
}

WP_INLINE void wp_brief_leave_poll(wp_call_id id, uint64_t begin, wp_poll_outcome outcome)
{
    if (!wp_mpi.keeps_ledger) {
        wp_stand_leave(&wp_this_thread->stand, 0);
        wp_brief_close(id, wp_clock_span_ns(&wp_recorder.clock, begin), 0);
        return;
    }
    wp_thread *thread = wp_this_thread;
    int64_t clock_ns = wp_clock_now_ns(&wp_recorder.clock), end_ns = wp_measured_ns(clock_ns);
    int64_t time_ns = clock_ns - wp_clock_ns_at(&wp_recorder.clock, begin);
    int64_t polled_ns =
        wp_poll_begin(thread, wp_short_gap_ns(__builtin_return_address(0)), end_ns - time_ns);
    wp_poll_stops_standing(thread, outcome, clock_ns,
                           wp_thread_useful_ns(thread, end_ns - time_ns));
    wp_brief_close(id, time_ns, 0);
    wp_poll_end(thread, outcome, time_ns, end_ns);
    wp_tally_add(wp_tally_of(thread, id), 0, polled_ns + time_ns);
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
