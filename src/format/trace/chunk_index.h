/* Where the intact chunks of one node's file lie, to read them in another order than the file's. */
#pragma once

#include "base/array.h"
#include "format/trace/records.h"

#include <sys/types.h>

typedef enum {
    WP_TRACE_AS_WRITTEN,
    /* Rank by rank, and in each the threads in turn, the metrics and then the rank's own stream. */
    WP_TRACE_BY_THREAD,
    /* Rank by rank, and in each the chunks of all threads by the time at which they begin. */
    WP_TRACE_BY_TIME
} wp_trace_order;

typedef struct {
    off_t offset;
    int64_t earliest_ns; /* nothing in it, or later in its thread, begins before */
    int32_t rank, thread;
    uint32_t size;
    bool is_last; /* of its thread */
} wp_chunk_entry;

typedef WP_ARRAY(wp_chunk_entry) wp_chunk_index;

/* The records lie behind `chunk`. False for want of memory. */
bool wp_chunk_index_add(wp_chunk_index *index, const wp_trace_header *header,
                        const wp_trace_chunk *chunk, off_t offset);

void wp_chunk_index_sort(wp_chunk_index *index, wp_trace_order order);
