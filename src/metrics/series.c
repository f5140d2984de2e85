#include "metrics/series.h"

#include "base/clock.h"

#include <math.h>
#include <string.h>

/* A level holds between two samples, unless they are this many usual intervals apart. */
#define LONGEST_INTERVALS 20
#define LONGEST_PAUSE_NS (500 * WP_NS_PER_MS)

static bool is_accumulated(const wp_series *series)
{
    return series->mode <= WP_ACCUMULATED_NEXT;
}

const char *wp_series_prepare_energy(wp_series *series)
{
    static const struct {
        const char *text;
        double factor;
    } prefixes[] = {{"", 1},          {"m", 1e-3}, {"u", 1e-6}, {"\u00b5", 1e-6},
                    {"\u03bc", 1e-6}, {"n", 1e-9}, {"k", 1e3},  {"M", 1e6}},
      units[] = {{"W", 0},     {"Watt", 0},   {"Watts", 0}, {"J", 1},
                 {"Joule", 1}, {"Joules", 1}, {"Ws", 1},    {"Wh", 3600}};
    const char *unit = series->summary.unit;
    for (size_t i = 0; i < WP_COUNT_OF(prefixes); i++) {
        size_t length = strlen(prefixes[i].text);
        for (size_t k = 0; k < WP_COUNT_OF(units) && !strncmp(unit, prefixes[i].text, length);
             k++) {
            if (strcasecmp(unit + length, units[k].text) != 0)
                continue;
            bool is_power = units[k].factor == 0;
            series->joules_per_unit = prefixes[i].factor * (is_power ? 1 : units[k].factor);
            if (is_power != is_accumulated(series))
                return NULL;
            return is_power ? "it is a power that accumulates"
                            : "it does not say whether its energy is a running total";
        }
    }
    return "its unit is neither of power nor of energy";
}

static double value_of(const wp_series *series, uint64_t bits)
{
    wp_metric_sample sample = {.bits = bits};
    if (series->type == WP_VALUE_DOUBLE)
        return sample.real * series->scale;
    return (series->type == WP_VALUE_INT64 ? (double)(int64_t)bits : (double)bits) * series->scale;
}

/* The amount in the interval that ends with this value, or the level during it. NAN if unknown. */
static double in_interval(const wp_series *series, double value)
{
    double last = series->started ? series->last : NAN;
    switch (series->mode) {
    case WP_ACCUMULATED_START:
        return value - last;
    case WP_ACCUMULATED_POINT:
    case WP_ACCUMULATED_LAST:
        return value;
    case WP_ABSOLUTE_LAST:
    case WP_RELATIVE_LAST:
        return series->started ? value : NAN;
    case WP_ACCUMULATED_NEXT:
    case WP_ABSOLUTE_NEXT:
    case WP_RELATIVE_NEXT:
        return last;
    default:
        return (last + value) / 2;
    }
}

static bool is_pause(wp_series *series, int64_t interval_ns)
{
    double usual_ns = series->usual_interval_ns;
    if (usual_ns > 0 && interval_ns > LONGEST_PAUSE_NS &&
        (double)interval_ns > LONGEST_INTERVALS * usual_ns)
        return true;
    series->usual_interval_ns += ((double)interval_ns - usual_ns) * (usual_ns > 0 ? 0.05 : 1);
    return false;
}

/* A total that stands still may only be slow, so its interval stays open. A long one is a gap. */
static void extend_curve(wp_series *series, int64_t time_ns, int64_t interval_ns, double amount)
{
    if (is_accumulated(series) && amount == 0) {
        series->still_ns += interval_ns;
        return;
    }
    if (is_accumulated(series) && !is_pause(series, series->still_ns + interval_ns))
        interval_ns += series->still_ns;
    else if (is_accumulated(series) && series->mode != WP_ACCUMULATED_START)
        interval_ns = WP_MIN(interval_ns, (int64_t)series->usual_interval_ns);
    series->still_ns = 0;
    wp_curve_add(series->curve, time_ns - interval_ns, time_ns, amount * series->joules_per_unit);
}

void wp_series_add(wp_series *series, int64_t time_ns, uint64_t bits)
{
    wp_metric_summary *summary = &series->summary;
    double value = value_of(series, bits), amount = in_interval(series, value);
    if (isfinite(value)) {
        summary->least = summary->samples ? WP_MIN(summary->least, value) : value;
        summary->most = summary->samples ? WP_MAX(summary->most, value) : value;
        summary->samples++;
    }
    time_ns = series->started ? WP_MAX(time_ns, series->last_ns) : time_ns;
    int64_t interval_ns = WP_MAX(time_ns - series->last_ns, 0);
    summary->is_total = is_accumulated(series);
    if (!summary->is_total)
        amount *= series->started && is_pause(series, interval_ns)
                      ? NAN
                      : wp_seconds((double)interval_ns);
    if (series->mode == WP_ACCUMULATED_START && amount < 0) {
        summary->was_reset = true;
        amount = NAN;
    }
    if (isfinite(amount)) {
        series->sum += amount;
        series->weight += wp_seconds((double)interval_ns);
    }
    if (series->curve && (series->started || isfinite(amount)))
        extend_curve(series, time_ns, interval_ns, amount);
    if (summary->is_total)
        summary->value = series->sum;
    else if (series->weight > 0 || isfinite(value))
        summary->value = series->weight > 0 ? series->sum / series->weight : value;
    /* A running total that has missed a reading is whole again with the next. */
    if (series->mode != WP_ACCUMULATED_START || isfinite(value))
        series->last = value;
    series->started |= isfinite(value);
    series->last_ns = time_ns;
}
