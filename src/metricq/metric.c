#include "metricq/metric.h"

#include "generated/chunk.pb-c.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The year 2116. It leaves room to add and subtract. */
#define LATEST_NS (INT64_C(1) << 62)

static const char *text_of(const json_t *metadata, const char *key)
{
    const char *text = json_string_value(json_object_get(metadata, key));
    return text ? text : "";
}

bool wp_metricq_metric_open(wp_metricq_metric *metric, const char *name, json_t *metadata,
                            int64_t average)
{
    json_t *own = json_is_object(metadata) ? json_copy(metadata) : json_object();
    if (json_object_set_new(own, "_id", json_string(name)) != 0) {
        json_decref(own);
        return false;
    }
    *metric = (wp_metricq_metric){text_of(own, "_id"),
                                  text_of(own, "unit"),
                                  text_of(own, "description"),
                                  text_of(own, "source"),
                                  own,
                                  WP_MAX(json_number_value(json_object_get(own, "rate")), 0)};
    const char *scope = text_of(own, "scope");
    metric->mode = strcmp(scope, "last") == 0   ? WP_ABSOLUTE_LAST
                   : strcmp(scope, "next") == 0 ? WP_ABSOLUTE_NEXT
                                                : WP_ABSOLUTE_POINT;
    if (metric->rate_hz > 0)
        metric->chunk_seconds =
            WP_MAX(json_number_value(json_object_get(own, "chunkSize")), 1) / metric->rate_hz;
    metric->group_size = wp_metricq_is_fast(metric) ? average : 0;
    return true;
}

void wp_metricq_metric_release(wp_metricq_metric *metric)
{
    json_decref(metric->metadata);
    free(metric->samples.items);
    for (size_t i = 0; i < WP_COUNT_OF(metric->grids); i++)
        wp_grid_release(&metric->grids[i]);
    *metric = (wp_metricq_metric){0};
}

static void add_to_grids(wp_metricq_metric *metric, int64_t time_ns, double value, int64_t span_ns)
{
    int64_t begin_ns = metric->mode == WP_ABSOLUTE_LAST   ? time_ns - span_ns
                       : metric->mode == WP_ABSOLUTE_NEXT ? time_ns
                                                          : time_ns - span_ns / 2;
    for (size_t i = 0; i < WP_COUNT_OF(metric->grids); i++)
        if (metric->grids[i].count)
            wp_grid_add(&metric->grids[i], begin_ns, begin_ns + span_ns, value);
}

/* A failed reading stays out of its group's mean. A group of nothing else has failed too. */
static bool average(wp_metricq_metric *metric, double *value)
{
    if (isfinite(*value)) {
        metric->sum += *value;
        metric->summed++;
    }
    if (++metric->grouped < metric->group_size)
        return false;
    *value = metric->summed ? metric->sum / (double)metric->summed : NAN;
    metric->sum = 0;
    metric->grouped = metric->summed = 0;
    return true;
}

static void keep(wp_metricq_metric *metric, int64_t time_ns, double value)
{
    bool is_late = time_ns <= metric->last_ns;
    metric->last_ns = WP_MAX(metric->last_ns, time_ns);
    if (metric->group_size && (is_late || !average(metric, &value)))
        return;
    metric->is_disordered |= is_late;
    wp_metric_sample *sample = metric->samples.count < metric->samples.capacity
                                   ? &metric->samples.items[metric->samples.count++]
                                   : WP_ARRAY_ADD(metric->samples);
    if (sample)
        *sample = (wp_metric_sample){(uint64_t)time_ns, .real = value};
    metric->is_cut_short |= !sample;
}

static bool is_sound(const WpChunk *chunk)
{
    int64_t time_ns = 0;
    for (size_t i = 0; i < chunk->n_step_ns; i++)
        if (__builtin_add_overflow(time_ns, chunk->step_ns[i], &time_ns) || time_ns < 0 ||
            time_ns > LATEST_NS)
            return false;
    return chunk->n_step_ns == chunk->n_value;
}

bool wp_metricq_metric_add(wp_metricq_metric *metric, const void *bytes, size_t size)
{
    WpChunk *chunk = wp_chunk__unpack(NULL, size, bytes);
    bool sound = chunk && is_sound(chunk);
    int64_t time_ns = 0,
            span_ns = wp_metricq_is_fast(metric) ? (int64_t)ceil(1e9 / metric->rate_hz) : 0;
    for (size_t i = 0; sound && i < chunk->n_value; i++) {
        time_ns += chunk->step_ns[i];
        add_to_grids(metric, time_ns, chunk->value[i], span_ns);
        if (metric->begin_ns <= time_ns && time_ns <= metric->end_ns && !metric->is_cut_short)
            keep(metric, time_ns, chunk->value[i]);
    }
    if (chunk)
        wp_chunk__free_unpacked(chunk, NULL);
    return sound;
}

static int by_time(const void *one, const void *other)
{
    uint64_t left = ((const wp_metric_sample *)one)->ticks,
             right = ((const wp_metric_sample *)other)->ticks;
    return (left > right) - (left < right);
}

void wp_metricq_metric_order(wp_metricq_metric *metric)
{
    wp_metric_sample *samples = metric->samples.items;
    if (!metric->is_disordered || !metric->samples.count)
        return;
    qsort(samples, metric->samples.count, sizeof *samples, by_time);
    size_t kept = 1;
    for (size_t i = 1; i < metric->samples.count; i++)
        if (samples[i].ticks != samples[kept - 1].ticks)
            samples[kept++] = samples[i];
    metric->samples.count = kept;
    metric->is_disordered = false;
}
