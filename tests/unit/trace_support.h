/* Writes a one-node trace in the working directory, and reads it back. */
#pragma once

#include "format/results/directory.h"
#include "format/trace/reader.h"
#include "sources/trace/events.h"
#include "sources/trace/metric.h"
#include "sources/trace/scope.h"
#include "sources/trace/tracer.h"
#include "unit.h"

#define TRACE_PATH "./node-0.trace"

typedef struct {
    wp_trace_file file;
    wp_trace_header header;
} test_trace;

/* The node's clock is the trace's. */
static inline void begin_trace(test_trace *trace)
{
    wp_directory directory;
    wp_error error;
    require(wp_directory_claim(&directory, ".", &(wp_run_record){"", "", .ranks = 1, .nodes = 1},
                               &error));
    trace->header = (wp_trace_header){WP_TRACE_SIGNATURE, WP_TRACE_VERSION, directory.run_id,
                                      .node_name = "node"};
    require(wp_trace_file_create(&trace->file, TRACE_PATH, &trace->header));
    wp_trace_streams_start(&trace->file, 0, 0,
                           wp_clock_map_between(&(wp_clock){0}, &(wp_clock){0}));
}

static inline void end_trace(test_trace *trace)
{
    assert_int_equal(wp_trace_streams_stop().cause, 0);
    trace->header.finished = true;
    assert_true(wp_trace_file_seal(&trace->file, &trace->header, 0));
    assert_true(wp_trace_file_close(&trace->file));
}

static char last_caveat[2048];

static inline void keep_caveat(const char *text)
{
    snprintf(last_caveat, sizeof last_caveat, "%s", text);
}

static inline bool read_trace(wp_trace_visitor *visit, void *context, wp_error *error)
{
    *last_caveat = '\0';
    return wp_read_trace(&(wp_trace_reading){".", keep_caveat, NULL, visit, context}, error);
}

static inline void read_whole_trace(wp_trace_visitor *visit, void *context)
{
    wp_error error = {""};
    read_trace(visit, context, &error);
    assert_string_equal(error.text, "");
    assert_string_equal(last_caveat, "");
}

/* Small and large ones alike, so that every length of number is met. */
static inline uint64_t random_size(uint64_t *seed)
{
    return random_word(seed) >> random_below(seed, 64);
}

static inline wp_event_peer random_peer(uint64_t *seed)
{
    if (random_below(seed, 2))
        return (wp_event_peer){WP_NONE, WP_NONE, WP_NONE, 0};
    wp_event_peer peer = {.bytes = random_size(seed)};
    peer.rank = (int32_t)random_size(seed);
    peer.world_rank = (int32_t)random_size(seed);
    peer.tag = (int32_t)random_size(seed);
    return peer;
}

static inline wp_event random_event(uint64_t *seed, int64_t after_ns)
{
    wp_event event = {.call = (wp_call_id)random_below(seed, WP_CALL_COUNT)};
    event.error = random_below(seed, 9) ? 0 : (int)random_size(seed);
    event.begin_ns = after_ns + random_below(seed, 1000);
    event.end_ns = event.begin_ns + random_below(seed, 100000);
    event.to = random_peer(seed);
    event.from = random_peer(seed);
    event.bytes = random_below(seed, 2) ? event.to.bytes : random_size(seed);
    event.root = (int32_t)random_below(seed, 3) - 1;
    event.comm = random_below(seed, 2) ? (uint64_t)random_below(seed, 3) : random_word(seed);
    event.comm_size = (int32_t)random_below(seed, 3);
    event.file_offset = random_below(seed, 2) ? WP_NONE : (int64_t)random_size(seed);
    event.receive = random_size(seed);
    return event;
}
