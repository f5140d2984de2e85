/* Streams the trace of a run, node by node, in memory that does not depend on its size. */
#pragma once

#include "report/trace_records.h"

typedef struct {
    wp_trace_visitor *visit;
    /* Told once of each way in which the trace falls short of the whole run. */
    void (*caveat)(void *context, const char *text);
    void *context;

    /* Set by reading. */
    int64_t uncertainty_ns; /* the most by which a node's clock can be off the first node's */
} wp_trace_reading;

/*
 * What a kill or a full disk leaves is read, with a caveat, and so is what lies around a damaged
 * chunk. False, with an `error` that names the file, for anything else.
 */
bool wp_read_trace(const char *directory, wp_trace_reading *reading, wp_error *error);
