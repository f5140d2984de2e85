#include "sources/trace/power.h"

#include "sources/trace/metric.h"
#include "sources/trace/stream.h"

#include <stdlib.h>

/* A running total of energy, as it stood when it last changed. */
typedef struct {
    bool started;
    double joules;
    int64_t meter_ns, gap_count;
} reading;

typedef struct {
    wp_trace_metric metric;
    reading last;
    int64_t last_ns;
} series;

static struct {
    series *counters, estimate;
    size_t counter_count;
} power;

static wp_trace_metric watts(const char *name, const char *source, bool estimated)
{
    return (wp_trace_metric){
        .info = {name, "W", source, WP_TRACE_DOUBLE, WP_TRACE_SINCE_LAST, .estimated = estimated}};
}

static bool prepare(const wp_meter *meter)
{
    power.counter_count = meter->sensors.counters.count;
    power.counters = calloc(power.counter_count + 1, sizeof *power.counters);
    for (size_t i = 0; power.counters && i < power.counter_count; i++) {
        const wp_counter *counter = &meter->sensors.counters.items[i];
        power.counters[i].metric = watts(counter->name, counter->sensor->title, false);
    }
    power.estimate = (series){.metric = watts("estimate", "CPU time", true)};
    return power.counters;
}

/* An interval in which the counter failed, froze or was reset gets no sample, and not 0 W. */
static void advance(series *line, reading next, int64_t now_ns, bool wanted, bool counted)
{
    reading last = line->last;
    if (!next.started || (last.started && next.meter_ns == last.meter_ns))
        return;
    if (wanted && last.started && next.gap_count == last.gap_count && now_ns > line->last_ns) {
        double mean_w = (next.joules - last.joules) / wp_seconds((double)(now_ns - line->last_ns));
        wp_trace_add_interval(&line->metric, line->last_ns, now_ns, (wp_trace_value){mean_w},
                              counted);
    }
    line->last = next;
    line->last_ns = now_ns;
}

static double estimated_j(const wp_meter *meter)
{
    double joules = 0;
    for (size_t i = 0; i < meter->process_count; i++) {
        const wp_account *account = &meter->processes[i].account;
        joules += wp_account_shared_j(account) + wp_account_unshared_j(account);
    }
    return joules;
}

void wp_trace_power_sample(const wp_meter *meter, int64_t now_ns, bool paused)
{
    if (!power.counters && !prepare(meter)) {
        wp_trace_streams_miss();
        return;
    }
    bool measured = false;
    for (size_t i = 0; i < power.counter_count; i++) {
        const wp_gauge *gauge = &meter->counters[i].gauge;
        bool counted = wp_meter_counts(meter, &meter->sensors.counters.items[i]);
        reading next = {gauge->started, gauge->seen_j, gauge->changed_ns, gauge->gap_count};
        advance(&power.counters[i], next, now_ns, !paused, counted);
        measured |= counted && gauge->seen_j > 0;
    }
    if (!measured)
        advance(&power.estimate, (reading){true, estimated_j(meter), meter->now_ns, 0}, now_ns,
                !paused, false);
}

void wp_trace_power_release(void)
{
    free(power.counters);
    power.counters = NULL;
}
