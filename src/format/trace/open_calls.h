/*
 * A call that was in progress when its rank was saved counts only if the thread has no later
 * record: otherwise the program has gone on, and the call is there as a whole. So such calls are
 * held back until all of their thread has been read, and so are such waits. A worker learns only
 * later that its team has ended, and writes one wait for the closing barrier and the idle time.
 * That is passed on as two waits, with the team's end between them.
 */
#pragma once

#include "base/map.h"
#include "format/trace/records.h"

typedef struct {
    wp_trace_visitor *visit;
    void *context;
    wp_map held; /* start with zeros */
} wp_open_calls;

/* A wp_trace_visitor, whose context is a wp_open_calls. It passes all other records on. */
bool wp_open_calls_filter(void *calls, const wp_traced *record, wp_error *error);

/* Visits the one of a thread whose last chunk has been read. */
bool wp_open_calls_end_thread(wp_open_calls *calls, int32_t rank, int32_t thread, wp_error *error);

/* Visits those that are left, if `wanted`, named like "MPI_Recv (unfinished)". Forgets them. */
bool wp_open_calls_end(wp_open_calls *calls, bool wanted, wp_error *error);
