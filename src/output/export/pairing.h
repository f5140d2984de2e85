/*
 * Gives both ends of each message one number, while it sees only one rank at a time. MPI gives the
 * nth message of an envelope (communicator, source, destination and tag) to the nth receive that
 * was posted and ended up with that envelope. So the number is a hash of the envelope and of n. An
 * end whose n cannot be known gets none.
 */
#pragma once

#include "base/array.h"
#include "format/trace/reader.h"
#include "output/export/counters.h"

typedef struct {
    int64_t at_ns; /* within the call that has sent the message, or has seen it arrive */
    uint64_t bytes;
    int32_t thread;
    int32_t peer, tag; /* -1 for any, until a receive has ended */
    bool is_send;
} wp_message_end;

/* `number` is 0 if the end cannot be paired. */
typedef void wp_end_taker(void *context, int32_t rank, const wp_message_end *end, uint64_t number);

/* Set the first three members, and zero the rest. The reading's order is WP_TRACE_BY_TIME. */
typedef struct {
    const wp_trace_reading *reading;
    wp_end_taker *take;
    void *context;

    int32_t rank;
    wp_trace_position at;
    int64_t latest_ns; /* of the present chunk's thread; INT64_MAX if that has ended */
    int32_t thread;
    int64_t nth_part;
    bool call_has_failed;
    WP_ARRAY(struct wp_transfer) held;
    size_t kept_count;
    bool is_unsorted;
    uint64_t serial;
    wp_map by_request, threads, blocked;
    wp_counters counts;
    int64_t trusted_until_ns;
    unsigned distrust, causes; /* why not later; why any end has had no number */
} wp_pairing;

/* Takes every record. False, with errno, if there is no room in memory or in $TMPDIR. */
bool wp_pairing_add(wp_pairing *self, const wp_traced *record);

/* Passes on the ends that are left, and tells the reading's `caveat` if some had no number. */
bool wp_pairing_finish(wp_pairing *self);

void wp_pairing_release(wp_pairing *self);
