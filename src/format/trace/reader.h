/* Streams the trace of a run, node by node, in memory that does not depend on its size. */
#pragma once

#include "format/trace/chunk_index.h"

/* The chunk that is being read. But for its number, only in another order than the file's. */
typedef struct {
    uint64_t chunk;      /* from 1. While it is the same, so is the text at a record's pointer. */
    int64_t earliest_ns; /* by time: no call of the rank that is yet to come begins before */
    uint64_t rank_bytes; /* of all the rank's chunks */
    bool is_cut;         /* it is its thread's last, in a file that has ended early */
} wp_trace_position;

typedef struct {
    const char *directory;
    /* Told once of each way in which the trace falls short of the whole run. */
    void (*caveat)(const char *text);
    void (*progress)(double done); /* from 0 to 1; may be NULL */
    wp_trace_visitor *visit;
    void *context;
    /* From the results: some MPI calls have passed wattpath by; the path is an estimate. */
    bool misses_calls, path_is_estimated;
    wp_trace_order order;
    int pass, later_passes; /* for the progress of a task that reads the trace again */
    wp_trace_guide *guide;  /* may be NULL */

    /* Set by reading. */
    int64_t ranks; /* of the run; before the first record */
    wp_trace_position at;
    bool has_requests; /* of the present node: see WP_TRACE_FOLLOWS_REQUESTS */
    bool has_holes;    /* of that node, in another order: its threads may lack earlier records */
    int64_t uncertainty_ns; /* the most by which a node's clock can be off the first node's */
} wp_trace_reading;

/*
 * What a kill or a full disk leaves is read, with a caveat, and so is what lies around a damaged
 * chunk. False, with an `error` that names the file, for anything else.
 */
bool wp_read_trace(wp_trace_reading *reading, wp_error *error);
