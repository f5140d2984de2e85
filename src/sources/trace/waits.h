/* The time that a thread spends in the OpenMP runtime, as a record. Any thread may read it. */
#pragma once

#include "sources/trace/stream.h"

/* Its times are on the node's clock. */
typedef struct {
    const char *name;
    wp_trace_role role;
    uint64_t place;
    unsigned flags;
    int64_t begin_ns, idle_ns, end_ns;
    bool counts; /* it does not lie wholly between a stop marker and the next start */
} wp_trace_wait;

/*
 * The wait that the stream's thread is in, up to `now_ns` as wp_now_ns, which is `clock_ns` as
 * wp_clock_now_ns. False if there is none.
 */
bool wp_trace_wait_read(const wp_trace_stream *stream, int64_t now_ns, int64_t clock_ns,
                        wp_trace_wait *wait);

/* The fields of its record, given the numbers of its definitions. */
uint8_t *wp_trace_put_wait(uint8_t *cursor, const wp_trace_wait *wait, uint32_t scope,
                           uint32_t place);
