/* Series of timestamped values in the trace: the node's power, and the metrics of plugins. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Traces store these numbers, so they never change. */
typedef enum { WP_TRACE_DOUBLE = 0, WP_TRACE_INT64 = 1, WP_TRACE_UINT64 = 2 } wp_trace_type;

typedef enum {
    WP_TRACE_AT_POINT = 0,    /* the value at that moment */
    WP_TRACE_SINCE_START = 1, /* a running total */
    WP_TRACE_SINCE_LAST = 2,  /* holds for the time since the sample before */
    WP_TRACE_UNTIL_NEXT = 3   /* holds for the time until the sample after */
} wp_trace_timing;

typedef union {
    double real;
    int64_t integer;
    uint64_t bits;
} wp_trace_value;

/* Longer text is cut when it is written. */
enum { WP_TRACE_TEXT_LIMIT = 1024 };

typedef struct {
    const char *name;
    const char *unit;   /* may be NULL */
    const char *source; /* the plugin or the kind of sensor; may be NULL */
    wp_trace_type type;
    wp_trace_timing timing;
    bool accumulated; /* an amount that adds up, such as joules; not a level, such as watts */
    bool estimated;
    /* A value stands for value * base^exponent units. A base of 0 leaves it as it is. */
    int32_t base, exponent;
} wp_trace_metric_info;

/* To define a metric, fill in `info` and zero the rest. Its text must last while samples come. */
typedef struct {
    wp_trace_metric_info info;
    uint64_t number, defined_in_chunk;
    int64_t latest_ns;
} wp_trace_metric;

/*
 * `time_ns` is a reading of wp_clock_now_ns(&wp_runtime.clock), and may lie far back. One that is
 * earlier than the metric's last is moved up to it. Any thread of any rank may call, up to and
 * including the `finish` or `abandon` of an observer. Without a trace it does nothing.
 */
void wp_trace_add_sample(wp_trace_metric *metric, int64_t time_ns, wp_trace_value value);

/* A sample that covers a known time. `counted`: this power is part of the job's energy. */
void wp_trace_add_interval(wp_trace_metric *metric, int64_t begin_ns, int64_t end_ns,
                           wp_trace_value value, bool counted);
