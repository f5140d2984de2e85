#include "compat/metricq/alignment.h"

#include "base/files.h"
#include "base/scoped.h"
#include "metrics/plugin_kit.h"

#include <errno.h>
#include <string.h>

/* Each that is searched for the patterns takes 19 MB with the default settings. */
enum { CANDIDATES_PER_SOURCE = 4, CANDIDATE_LIMIT = 16, FILE_LIMIT = 10000 };

static char remark[512];

WP_EXPORT wp_remark_source wattpath_plugin_remark;
const char *wattpath_plugin_remark(void)
{
    return remark;
}

static bool shares_clock(const wp_metricq_metric *one, const wp_metricq_metric *other)
{
    return wp_metricq_is_fast(one) && wp_metricq_is_fast(other) &&
           strcmp(one->source, other->source) == 0;
}

/* Its place among the fast metrics of its source, as far as that matters. */
static int place_in_source(const wp_sink *sink, const wp_metricq_metric *metric)
{
    int place = 0;
    for (const wp_metricq_metric *other = sink->metrics.items;
         other < metric && place < CANDIDATES_PER_SOURCE; other++)
        place += shares_clock(other, metric);
    return place;
}

void wp_alignment_prepare(wp_sink *sink, const wp_metricq_options *options,
                          const wp_pattern_edges patterns[2])
{
    int candidates = 0;
    for (int place = 0; place < CANDIDATES_PER_SOURCE; place++)
        for (size_t i = 0; i < sink->metrics.count && candidates < CANDIDATE_LIMIT; i++) {
            wp_metricq_metric *metric = &sink->metrics.items[i];
            if (!wp_metricq_is_fast(metric) || place_in_source(sink, metric) != place)
                continue;
            candidates++;
            for (int k = 0; k < 2; k++)
                if (patterns[k].count)
                    wp_grid_open(&metric->grids[k], &options->sync, &patterns[k]);
        }
}

/* Under the first number that is free. */
static FILE *open_values(const char *prefix)
{
    char path[PATH_MAX];
    errno = EEXIST;
    for (int number = 0; *prefix && number < FILE_LIMIT && errno == EEXIST; number++) {
        FILE *file = wp_path(path, "%s%d", prefix, number) ? fopen(path, "wxe") : NULL;
        if (file)
            return file;
    }
    if (*prefix)
        wp_plugin_log(WP_LOG_WARN, "cannot write %.700s: %s", path, strerror(errno));
    return NULL;
}

static wp_meter_clock find_clock(wp_metricq_metric *metric, const wp_metricq_options *options,
                                 const wp_pattern_edges patterns[2], wp_match matches[2])
{
    for (int k = 0; k < 2; k++) {
        matches[k] = (wp_match){0};
        if (!metric->grids[k].count)
            continue;
        FILE *values = open_values(options->correlation_prefix);
        matches[k] = wp_correlate(&metric->grids[k], &options->sync, &patterns[k], values);
        if (values)
            fclose(values);
    }
    return wp_meter_clock_of(matches, options->sync.quantum_ns);
}

static void tell(const char *name, const wp_meter_clock *clock, const wp_match matches[2])
{
    char outcome[160] = "is not synchronised, and keeps its source's times";
    if (clock->matches == 2)
        snprintf(outcome, sizeof outcome, "is synchronised: offset %+.6f s, drift %+.1f ppm",
                 clock->offset_ns / 1e9, clock->drift * 1e6);
    else if (clock->matches == 1)
        snprintf(outcome, sizeof outcome,
                 "is synchronised by one pattern: offset %+.6f s, drift unknown",
                 clock->offset_ns / 1e9);
    if (!clock->matches)
        snprintf(remark, sizeof remark,
                 "The meter of %.300s could not be synchronised, so its samples may belong to "
                 "other moments of the run.",
                 name);
    bool disagree = !clock->matches && matches[0].confidence >= WP_LEAST_CONFIDENCE;
    wp_plugin_log(WP_LOG_WARN, "%.300s %s; confidence %.1f before the run and %.1f after it (%s)",
                  name, outcome, matches[0].confidence, matches[1].confidence,
                  disagree ? "their offsets disagree" : "3 is needed");
}

static void align_source(wp_sink *sink, wp_metricq_metric *first, const wp_metricq_options *options,
                         const wp_pattern_edges patterns[2])
{
    wp_metricq_metric *end = sink->metrics.items + sink->metrics.count;
    wp_meter_clock clock = {0};
    wp_match best[2] = {0}, matches[2];
    const char *name = first->name;
    for (wp_metricq_metric *metric = first; metric < end && clock.matches < 2; metric++) {
        if (!shares_clock(first, metric))
            continue;
        wp_meter_clock found = find_clock(metric, options, patterns, matches);
        if (metric == first || found.matches > clock.matches) {
            clock = found;
            name = metric->name;
            memcpy(best, matches, sizeof best);
        }
    }
    tell(name, &clock, best);
    for (wp_metricq_metric *metric = first; metric < end && clock.matches; metric++)
        for (size_t i = 0, count = shares_clock(first, metric) ? metric->samples.count : 0;
             i < count; i++) {
            wp_metric_sample *sample = &metric->samples.items[i];
            sample->ticks = (uint64_t)wp_meter_clock_read(&clock, (int64_t)sample->ticks);
        }
}

void wp_alignment_apply(wp_sink *sink, const wp_metricq_options *options,
                        const wp_pattern_edges patterns[2])
{
    WP_PLAIN_LOCALE;
    for (size_t i = 0; i < sink->metrics.count; i++) {
        wp_metricq_metric *metric = &sink->metrics.items[i];
        if (wp_metricq_is_fast(metric) && place_in_source(sink, metric) == 0)
            align_source(sink, metric, options, patterns);
    }
}
