/* Series of timestamped values in the trace: the node's power, and the metrics of plugins. */
#pragma once

#include "format/trace/values.h"

/* To define a metric, fill in `info` and zero the rest. Its text must last while samples come. */
typedef struct {
    wp_trace_metric_info info;
    uint64_t number, defined_in_chunk;
    int64_t latest_ns;
} wp_trace_metric;

/*
 * `time_ns` is a reading of wp_clock_now_ns(&wp_recorder.clock), and may lie far back. One that is
 * earlier than the metric's last is moved up to it. Any thread of any rank may call, up to and
 * including the `finish` or `abandon` of a source. Without a trace it does nothing.
 */
void wp_trace_add_sample(wp_trace_metric *metric, int64_t time_ns, wp_trace_value value);

/* A sample that covers a known time. `counted`: this power is part of the job's energy. */
void wp_trace_add_interval(wp_trace_metric *metric, int64_t begin_ns, int64_t end_ns,
                           wp_trace_value value, bool counted);
