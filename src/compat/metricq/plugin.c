/* libmetricq_plugin.so, which stands in for the MetricQ plugin of Score-P. */
#include "base/text.h"
#include "compat/metricq/alignment.h"
#include "launch/launcher.h"
#include "metrics/plugin_kit.h"
#include "os/process.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

/* A source sends a chunk only once it is full. This is how long the last one is waited for. */
#define LEAST_CHUNK_WAIT_NS (200 * WP_NS_PER_MS)
#define MOST_CHUNK_WAIT_S 10.0

typedef struct {
    int64_t monotonic_ns, wall_ns;
    uint64_t ticks;
} moment;

static struct {
    wp_metricq_options options;
    wp_sink sink;
    bool has_failed, has_fast_metric;
    moment begin, end; /* of the run, between the patterns */
    wp_pattern_edges patterns[2];
} metricq;

static int32_t initialize(void)
{
    wp_plugin_start("metricq_plugin", WP_METRICQ_VARIABLE);
    /* Only rank 0 records, so the others need not ask the server for anything. */
    metricq.has_failed =
        wp_launch_from_environment().rank > 0 || !wp_metricq_options_read(&metricq.options);
    metricq.sink = (wp_sink){metricq.options.manager, metricq.options.average};
    return 0;
}

static void give_up(const wp_error *error)
{
    metricq.has_failed = true;
    wp_plugin_log(WP_LOG_ERROR, "there are no samples: %.800s", error->text);
}

static wp_metric_properties *get_event_info(char *token)
{
    wp_metric_list list = {0};
    char copy[512];
    wp_copy_text(copy, sizeof copy, token);
    const char *pattern = wp_trim(copy);
    size_t first = metricq.sink.metrics.count, matches;
    wp_error error;
    if (metricq.has_failed || !*pattern)
        return wp_metric_list_finish(&list);
    if (!wp_sink_find(&metricq.sink, pattern, &matches, &error))
        give_up(&error);
    else if (!matches)
        wp_plugin_log(WP_LOG_WARN, "no metric matches '%s'", pattern);
    for (size_t i = first; i < metricq.sink.metrics.count; i++) {
        const wp_metricq_metric *metric = &metricq.sink.metrics.items[i];
        metricq.has_fast_metric |= wp_metricq_is_fast(metric);
        wp_metric_list_add(&list, metric->name, metric->description, metric->unit,
                           metric->group_size ? WP_ABSOLUTE_LAST : metric->mode);
        wp_plugin_log(WP_LOG_INFO, "%.300s, %g samples a second", metric->name, metric->rate_hz);
    }
    return wp_metric_list_finish(&list);
}

static int32_t add_counter(char *name)
{
    return (int32_t)wp_sink_index(&metricq.sink, name, strlen(name));
}

/* The quickest of a few tries, since the thread may lose its core between two clocks. */
static moment now(void)
{
    moment best = {0};
    int64_t least_ns = INT64_MAX;
    for (int attempt = 0; attempt < 5; attempt++) {
        moment taken = {wp_monotonic_ns(), 0, wp_plugin_clock()};
        taken.wall_ns = wp_read_clock_ns(CLOCK_REALTIME);
        int64_t took_ns = wp_monotonic_ns() - taken.monotonic_ns;
        best = took_ns < least_ns ? taken : best;
        least_ns = WP_MIN(least_ns, took_ns);
    }
    return best;
}

/* The wall clock is read once, so that a step in it distorts nothing. */
static int64_t as_wall_ns(int64_t monotonic_ns)
{
    return monotonic_ns - metricq.begin.monotonic_ns + metricq.begin.wall_ns;
}

static void play(wp_pattern_edges *edges)
{
    if (metricq.has_fast_metric)
        wp_pattern_play(&metricq.options.sync, edges);
}

static void begin_run(void)
{
    wp_error error;
    if (!wp_sink_subscribe(&metricq.sink, metricq.options.expiry_ns, &error)) {
        give_up(&error);
        return;
    }
    play(&metricq.patterns[0]);
    metricq.begin = now();
}

static void await_last_chunks(void)
{
    const wp_pattern_edges *last = &metricq.patterns[1];
    double longest_s = 0;
    for (size_t i = 0; i < metricq.sink.metrics.count; i++)
        longest_s = WP_MAX(longest_s, metricq.sink.metrics.items[i].chunk_seconds);
    int64_t from_ns = last->count ? last->items[last->count - 1] : metricq.end.monotonic_ns;
    int64_t left_ns = from_ns + LEAST_CHUNK_WAIT_NS +
                      (int64_t)(1e9 * WP_MIN(longest_s, MOST_CHUNK_WAIT_S)) - wp_monotonic_ns();
    if (left_ns > 0)
        wp_sleep_ns(left_ns);
}

static void prepare_drain(void)
{
    for (int k = 0; k < 2; k++)
        for (size_t i = 0; i < metricq.patterns[k].count; i++)
            metricq.patterns[k].items[i] = as_wall_ns(metricq.patterns[k].items[i]);
    for (size_t i = 0; i < metricq.sink.metrics.count; i++) {
        wp_metricq_metric *metric = &metricq.sink.metrics.items[i];
        int64_t slack_ns = wp_metricq_is_fast(metric) ? metricq.options.sync.tolerance_ns : 0;
        metric->begin_ns = metricq.begin.wall_ns - slack_ns;
        metric->end_ns = as_wall_ns(metricq.end.monotonic_ns) + slack_ns;
    }
    wp_alignment_prepare(&metricq.sink, &metricq.options, metricq.patterns);
}

/* Gives whether there is any sample. */
static bool drain(void)
{
    wp_error error;
    bool whole = wp_sink_drain(&metricq.sink, &error);
    size_t kept = 0;
    for (size_t i = 0; i < metricq.sink.metrics.count; i++) {
        const wp_metricq_metric *metric = &metricq.sink.metrics.items[i];
        kept += metric->samples.count;
        if (metric->is_cut_short)
            wp_plugin_log(WP_LOG_ERROR, "there is no memory for the later samples of %.300s",
                          metric->name);
        else if (whole && !metric->samples.count)
            wp_plugin_log(WP_LOG_WARN, "%.300s has no sample from the time of the run",
                          metric->name);
    }
    if (!whole && strstr(error.text, "NOT_FOUND"))
        wp_plugin_log(WP_LOG_ERROR,
                      "there are no samples: the queue has expired, as it does after %g s; "
                      "raise " WP_METRICQ_VARIABLE "_TIMEOUT",
                      wp_seconds((double)metricq.options.expiry_ns));
    else if (!whole)
        wp_plugin_log(WP_LOG_ERROR, "only %zu samples are kept: %.800s", kept, error.text);
    if (metricq.sink.malformed_chunks)
        wp_plugin_log(WP_LOG_WARN, "%" PRId64 " malformed chunks are left out",
                      metricq.sink.malformed_chunks);
    return kept > 0;
}

static void end_run(void)
{
    metricq.end = now();
    play(&metricq.patterns[1]);
    await_last_chunks();
    prepare_drain();
    if (drain())
        wp_alignment_apply(&metricq.sink, &metricq.options, metricq.patterns);
    int64_t step_ns = metricq.end.wall_ns - as_wall_ns(metricq.end.monotonic_ns);
    if (llabs(step_ns) > WP_NS_PER_MS)
        wp_plugin_log(WP_LOG_WARN,
                      "this host's clock was stepped by %g s during the run; samples follow it as "
                      "it was at the start",
                      wp_seconds((double)step_ns));
}

static void synchronize(bool is_responsible, wp_metric_sync point)
{
    if (!is_responsible || metricq.has_failed || !metricq.sink.metrics.count || !wp_plugin_clock)
        return;
    if (point != WP_SYNC_END && !metricq.begin.wall_ns)
        begin_run();
    else if (point == WP_SYNC_END && *metricq.sink.queue)
        end_run();
}

/* The host gets the very array that the drain has filled. */
static uint64_t get_all_values(int32_t id, wp_metric_sample **samples)
{
    if (id < 0 || (size_t)id >= metricq.sink.metrics.count || !metricq.end.wall_ns)
        return 0;
    wp_metricq_metric *metric = &metricq.sink.metrics.items[id];
    wp_metricq_metric_order(metric);
    int64_t run_ns = WP_MAX(metricq.end.monotonic_ns - metricq.begin.monotonic_ns, 1);
    long double ticks_per_ns = (long double)(metricq.end.ticks - metricq.begin.ticks) / run_ns;
    wp_metric_sample *all = metric->samples.items;
    uint64_t kept = 0;
    for (size_t i = 0; i < metric->samples.count; i++) {
        int64_t since_ns = (int64_t)all[i].ticks - metricq.begin.wall_ns;
        if (0 <= since_ns && since_ns <= run_ns)
            all[kept++] = (wp_metric_sample){
                metricq.begin.ticks + (uint64_t)(int64_t)(since_ns * ticks_per_ns), {all[i].bits}};
    }
    memset(&metric->samples, 0, sizeof metric->samples);
    *samples = all;
    return kept;
}

static void finalize(void)
{
    wp_sink_release(&metricq.sink);
    free(metricq.patterns[0].items);
    free(metricq.patterns[1].items);
    explicit_bzero(&metricq, sizeof metricq);
}

WP_METRIC_PLUGIN_ENTRY(metricq_plugin)
{
    return (wp_metric_plugin){WP_METRIC_PLUGIN_VERSION,
                              WP_ONCE,
                              WP_ASYNC,
                              UINT64_MAX,
                              initialize,
                              finalize,
                              get_event_info,
                              add_counter,
                              .set_clock_function = wp_plugin_set_clock,
                              .get_all_values = get_all_values,
                              .synchronize = synchronize};
}
