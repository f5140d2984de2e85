/*
 * Bytes that arrive after the call that has asked for them. That call is counted as it returns,
 * without them, and is moved to its right size by whichever thread sees them arrive.
 */
#pragma once

#include "sources/mpi/calls/call.h"

/* A call as the ledger has it, while some of its bytes are outstanding. */
typedef struct wp_counted_call {
    wp_call_id id;
    int outstanding; /* receives or reads */
    uint64_t bytes;
    int64_t time_ns;
    struct wp_counted_call *next_free;
} wp_counted_call;

/* Whether anybody will ask what has arrived for the call. */
WP_INLINE bool wp_counts_arrivals(const wp_call *call)
{
    return wp_mpi.keeps_ledger && call->counts;
}

/* These four need the lock. The first gives NULL for want of memory. */
wp_counted_call *wp_counted_call_new(wp_call_id id);
/* One more receive or read of the call is outstanding. NULL if it is not counted. */
wp_counted_call *wp_call_expect(wp_call *call);
/* One is over, and has brought these bytes. `counted` may be NULL. */
void wp_counted_call_settle(wp_counted_call *counted, uint64_t bytes);
/* For the next receive or read. */
uint64_t wp_next_receive_number(void);

/* Tells the sources of bytes that come from no known rank, if any wants to know. */
void wp_tell_arrival(uint64_t number, uint64_t bytes);

/* mpitrace's files have the size of the buffer. */
WP_INLINE void wp_call_names_buffer(wp_call *call, uint64_t bytes)
{
    if (wp_mpi.events)
        call->event.block_bytes += bytes;
}

/* In place of wp_call_leave, for a call that may have been through wp_call_expect. */
WP_INLINE int wp_call_leave_expecting(wp_call *call)
{
    if (call->counted) {
        call->end_clock_ns = wp_call_end_clock_ns(call);
        call->counted->bytes = call->bytes;
        call->counted->time_ns =
            call->nested ? 0 : wp_measured_ns(call->end_clock_ns) - call->begin_ns;
    }
    return wp_call_leave(call);
}

/* The two halves of a split collective read. */
void wp_split_read_begun(wp_call *call, MPI_File file, int64_t count, MPI_Datatype type);
void wp_split_read_ended(wp_call *call, MPI_File file, const MPI_Status *status);

/* A blocking collective read. */
void wp_read_together(wp_call *call, const MPI_Status *status, int64_t count, MPI_Datatype type);

/* After the last request is gone. */
void wp_arrivals_finish(void);
