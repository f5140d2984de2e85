#include "sources/trace/metric.h"

#include "base/scoped.h"
#include "sources/trace/stream.h"

#include <pthread.h>

_Static_assert(3 * WP_TRACE_TEXT_LIMIT + 256 < WP_TRACE_ROOM_BYTES, "a definition and a sample");

/* All metrics of a process share one buffer, however many there are. */
static struct {
    pthread_mutex_t lock;
    wp_trace_stream *stream;
    uint64_t count;
} metrics = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* The child of a job without MPI may yet start one with it. */
static void unlock_in_child(void)
{
    metrics.lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}

static __attribute__((constructor)) void watch_forks(void)
{
    pthread_atfork(NULL, NULL, unlock_in_child);
}

static void define(wp_trace_stream *stream, wp_trace_metric *metric)
{
    const wp_trace_metric_info *info = &metric->info;
    if (!metric->defined_in_chunk) {
        metric->number = metrics.count++;
        metric->latest_ns = INT64_MIN;
    }
    metric->defined_in_chunk = stream->chunk_number;
    uint8_t *cursor = wp_trace_stream_begin(stream, WP_TRACE_METRIC, stream->previous_ns);
    cursor = wp_trace_put(cursor, metric->number);
    cursor = wp_trace_put_text(cursor, info->name, WP_TRACE_TEXT_LIMIT);
    cursor = wp_trace_put_text(cursor, info->unit, WP_TRACE_TEXT_LIMIT);
    cursor = wp_trace_put_text(cursor, info->source, WP_TRACE_TEXT_LIMIT);
    cursor = wp_trace_put(cursor, info->type);
    cursor = wp_trace_put(cursor, info->timing);
    cursor = wp_trace_put(cursor, (info->accumulated ? WP_TRACE_ACCUMULATED : 0) |
                                      (info->estimated ? WP_TRACE_ESTIMATED : 0));
    cursor = wp_trace_put_signed(cursor, info->base);
    wp_trace_stream_end(stream, wp_trace_put_signed(cursor, info->exponent));
}

/* A plugin may give any number as a time, and one far out would make the reader refuse the file. */
static int64_t node_time_ns(const wp_trace_stream *stream, int64_t own_ns)
{
    return wp_clock_map_apply(&stream->map, WP_MIN(WP_MAX(own_ns, 0), INT64_C(1) << 59));
}

static void put_sample(wp_trace_stream *stream, wp_trace_metric *metric, int64_t begin_ns,
                       int64_t end_ns, wp_trace_value value, bool counted)
{
    wp_trace_stream_make_room(stream, end_ns);
    if (metric->defined_in_chunk != stream->chunk_number)
        define(stream, metric);
    begin_ns = WP_MAX(begin_ns, metric->latest_ns);
    metric->latest_ns = end_ns = WP_MAX(end_ns, begin_ns);
    uint8_t *cursor = wp_trace_stream_begin(stream, WP_TRACE_SAMPLE, end_ns);
    cursor = wp_trace_put(cursor, (uint64_t)(end_ns - begin_ns));
    cursor = wp_trace_put(cursor, metric->number);
    cursor = wp_trace_put(cursor, counted ? WP_TRACE_COUNTED : 0);
    wp_trace_stream_end(stream, wp_trace_put(cursor, value.bits));
}

void wp_trace_add_interval(wp_trace_metric *metric, int64_t begin_ns, int64_t end_ns,
                           wp_trace_value value, bool counted)
{
    if (!wp_trace_streams_are_on())
        return;
    WP_HOLD(&metrics.lock);
    if (wp_trace_stream_renew(&metrics.stream, WP_TRACE_OF_METRICS))
        put_sample(metrics.stream, metric, node_time_ns(metrics.stream, begin_ns),
                   node_time_ns(metrics.stream, end_ns), value, counted);
    else
        wp_trace_streams_miss();
}

void wp_trace_add_sample(wp_trace_metric *metric, int64_t time_ns, wp_trace_value value)
{
    wp_trace_add_interval(metric, time_ns, time_ns, value, false);
}
