/* Streams the trace of a run, node by node, in memory that does not depend on its size. */
#pragma once

#include "format/trace/records.h"

typedef struct {
    const char *directory;
    /* Told once of each way in which the trace falls short of the whole run. */
    void (*caveat)(const char *text);
    void (*progress)(double done); /* from 0 to 1; may be NULL */
    wp_trace_visitor *visit;
    void *context;
    size_t ranks_at_once;  /* a node with more is read in several batches; 0 for no limit */
    wp_trace_guide *guide; /* may be NULL */

    /* Set by reading. */
    int64_t ranks;          /* of the run; before the first record */
    int64_t batch;          /* rises with each batch, and with each node */
    int64_t uncertainty_ns; /* the most by which a node's clock can be off the first node's */
} wp_trace_reading;

/*
 * What a kill or a full disk leaves is read, with a caveat, and so is what lies around a damaged
 * chunk. False, with an `error` that names the file, for anything else.
 */
bool wp_read_trace(wp_trace_reading *reading, wp_error *error);
