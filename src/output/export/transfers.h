/* What a record of a trace means for point-to-point messages and for requests. */
#pragma once

#include "format/trace/reader.h"

/* All are for records of which wp_is_of_call holds. */
WP_INLINE bool wp_is_transfer(const wp_traced *record)
{
    return record->kind == WP_TRACE_CALL && record->call.transfers;
}

/* Not a partitioned send, which matches no plain receive, and whose own receive leaves no record.
 */
WP_INLINE bool wp_sends(const wp_trace_reading *reading, const wp_traced *record)
{
    bool is_started =
        record->kind == WP_TRACE_SEND_STARTED && (record->call.request || !reading->has_requests);
    return (is_started || wp_is_transfer(record)) && record->call.to.world_rank >= 0;
}

/* Not MPI_Imrecv, which names no communicator: its probe has taken the message. */
WP_INLINE bool wp_posts_receive(const wp_traced *record)
{
    return record->kind == WP_TRACE_RECEIVE_STARTED ||
           (wp_is_transfer(record) && record->call.receive && record->call.comm_size > 0);
}

WP_INLINE bool wp_receives(const wp_traced *record)
{
    return (record->kind == WP_TRACE_ARRIVED ||
            (wp_is_transfer(record) && !record->call.receive)) &&
           record->call.from.world_rank >= 0;
}

/* These number all of a rank's requests, and are 0 for a record without one. */
WP_INLINE uint64_t wp_receive_id(const wp_traced_call *call)
{
    return 2 * call->receive;
}

WP_INLINE uint64_t wp_request_id(const wp_traced_call *call)
{
    return call->request ? 2 * call->request - 1 : 0;
}

/* Of a record that ends a request. */
WP_INLINE uint64_t wp_ended_id(const wp_traced_call *call)
{
    return call->receive ? wp_receive_id(call) : wp_request_id(call);
}
