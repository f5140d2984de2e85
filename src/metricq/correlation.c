#include "metricq/correlation.h"

#include "base/compiler.h"

#include <kiss_fftr.h>
#include <math.h>

/* A meter that responds slowly widens the peak by about this many quanta on either side. */
enum { LOBE_QUANTA = 2 };
/* No clock that works runs this much faster than another. */
#define MOST_DRIFT 0.005

static size_t margin_of(const wp_sync_settings *settings)
{
    return (size_t)((settings->tolerance_ns + LOBE_QUANTA * settings->quantum_ns) /
                    settings->sampling_ns);
}

double wp_grid_size(const wp_sync_settings *settings)
{
    return (double)wp_pattern_ns(settings) / (double)settings->sampling_ns +
           2 * (double)margin_of(settings);
}

static bool make_grid(wp_grid *grid, int64_t begin_ns, int64_t step_ns, size_t count, size_t margin)
{
    float *both = calloc(2 * count, sizeof *both);
    *grid = both ? (wp_grid){begin_ns, step_ns, count, margin, both, both + count} : (wp_grid){0};
    return both;
}

bool wp_grid_open(wp_grid *grid, const wp_sync_settings *settings, const wp_pattern_edges *edges)
{
    int64_t step_ns = settings->sampling_ns;
    size_t margin = margin_of(settings);
    return make_grid(grid, edges->items[0] - (int64_t)margin * step_ns, step_ns,
                     (size_t)(wp_pattern_ns(settings) / step_ns) + 2 * margin, margin);
}

void wp_grid_release(wp_grid *grid)
{
    free(grid->sums);
    *grid = (wp_grid){0};
}

void wp_grid_add(wp_grid *grid, int64_t begin_ns, int64_t end_ns, double value)
{
    begin_ns = WP_MAX(begin_ns - grid->begin_ns, 0);
    end_ns = WP_MIN(end_ns - grid->begin_ns, (int64_t)grid->count * grid->step_ns);
    if (begin_ns >= end_ns || !(fabs(value) < 1e15))
        return;
    grid->level = grid->has_level ? grid->level : value;
    grid->has_level = true;
    for (int64_t i = begin_ns / grid->step_ns; begin_ns < end_ns; i++) {
        int64_t until_ns = WP_MIN((i + 1) * grid->step_ns, end_ns);
        float weight = (float)(until_ns - begin_ns) / (float)grid->step_ns;
        grid->sums[i] += weight * (float)(value - grid->level);
        grid->weights[i] += weight;
        begin_ns = until_ns;
    }
}

/* Gives `size` values around their mean, 0 where there is none, and room for their spectrum. */
static float *centre(wp_grid *grid, size_t size)
{
    double sum = 0, weight = 0;
    for (size_t i = 0; i < grid->count; i++) {
        sum += grid->sums[i];
        weight += grid->weights[i];
    }
    float *values = weight > 0 ? calloc(size + 2, sizeof *values) : NULL;
    for (size_t i = 0; values && i < grid->count; i++)
        values[i] =
            grid->weights[i] > 0 ? grid->sums[i] / grid->weights[i] - (float)(sum / weight) : 0;
    wp_grid_release(grid);
    return values;
}

/* Leaves in signal[k] the match with the pattern put k steps in. */
static bool cross(float *signal, float *pattern, size_t size)
{
    kiss_fft_cpx *spectrum = (kiss_fft_cpx *)signal, *other = (kiss_fft_cpx *)pattern;
    kiss_fftr_cfg plan = kiss_fftr_alloc((int)size, false, NULL, NULL);
    if (!plan)
        return false;
    kiss_fftr(plan, signal, spectrum);
    kiss_fftr(plan, pattern, other);
    /* The transform of Re - Im holds the inverse one as its own Re - Im: one plan does both. */
    for (size_t i = 0; i <= size / 2; i++) {
        kiss_fft_cpx a = spectrum[i], b = other[i];
        other[i] = (kiss_fft_cpx){a.r * b.r + a.i * b.i, a.i * b.r - a.r * b.i};
    }
    for (size_t i = 0; i <= size / 2; i++) {
        signal[(size - i) % size] = other[i].r + other[i].i;
        signal[i] = other[i].r - other[i].i;
    }
    kiss_fftr(plan, signal, other);
    for (size_t i = 0; i <= size / 2; i++) {
        signal[(size - i) % size] = other[i].r + other[i].i;
        signal[i] = other[i].r - other[i].i;
    }
    kiss_fftr_free(plan);
    return true;
}

/* Drift and noise round the top of the peak off, so its place is where its flanks are level. */
static double balance(const float *match, size_t count, size_t peak, size_t half)
{
    if (peak < 2 * half + 1 || peak + 2 * half + 1 >= count)
        return (double)peak;
    float sign = match[peak] < 0 ? -1 : 1;
    size_t k = peak;
#define TILT(k) (sign * (match[(k) + half] - match[(k)-half]))
    while (k > peak - half && TILT(k) < 0)
        k--;
    while (k < peak + half && TILT(k + 1) > 0)
        k++;
    float before = TILT(k), after = TILT(k + 1);
#undef TILT
    return before >= 0 && after <= 0 && before > after ? (double)k + before / (before - after)
                                                       : (double)peak;
}

static wp_match judge(const float *match, size_t margin, const wp_sync_settings *settings)
{
    size_t count = 2 * margin + 1, peak = 0;
    size_t quantum = (size_t)(settings->quantum_ns / settings->sampling_ns);
    for (size_t k = 0; k < count; k++)
        peak = fabsf(match[k]) > fabsf(match[peak]) ? k : peak;
    float side = 0;
    for (size_t k = 0; k < count; k++)
        if (k + LOBE_QUANTA * quantum < peak || k > peak + LOBE_QUANTA * quantum)
            side = WP_MAX(side, fabsf(match[k]));
    double steps = balance(match, count, peak, WP_MAX(quantum / 2, 1)) - (double)margin;
    double confidence = fabsf(match[peak]) / side;
    return (wp_match){0, steps * (double)settings->sampling_ns,
                      isfinite(confidence) ? confidence : 0};
}

wp_match wp_correlate(wp_grid *grid, const wp_sync_settings *settings,
                      const wp_pattern_edges *edges, FILE *values)
{
    size_t margin = grid->margin, length = grid->count - 2 * margin;
    size_t size = (size_t)kiss_fftr_next_fast_size_real((int)grid->count);
    float *signal = centre(grid, size), *pattern = NULL;
    wp_grid load;
    if (signal && make_grid(&load, edges->items[0], settings->sampling_ns, length, 0)) {
        for (size_t i = 0; i < edges->count; i++)
            wp_grid_add(&load, edges->items[i],
                        i + 1 < edges->count ? edges->items[i + 1] : INT64_MAX / 2, i % 2 ? -1 : 1);
        pattern = centre(&load, size);
    }
    wp_match found = {0};
    if (pattern && cross(signal, pattern, size)) {
        found = judge(signal, margin, settings);
        /* In the original's order: offset 0, those below it, and then from the highest down. */
        for (size_t i = 0; values && i <= 2 * margin; i++)
            fprintf(values, "%g\n", signal[i <= margin ? margin - i : 3 * margin + 1 - i]);
    }
    free(signal);
    free(pattern);
    found.time_ns = edges->items[0] + wp_pattern_ns(settings) / 2;
    return found;
}

wp_meter_clock wp_meter_clock_of(const wp_match matches[2], int64_t quantum_ns)
{
    bool has_first = matches[0].confidence >= WP_LEAST_CONFIDENCE;
    bool has_second = matches[1].confidence >= WP_LEAST_CONFIDENCE;
    if (has_first != has_second)
        return (wp_meter_clock){matches[has_second].time_ns, matches[has_second].offset_ns, 0, 1};
    double change_ns = matches[1].offset_ns - matches[0].offset_ns;
    double apart_ns = (double)(matches[1].time_ns - matches[0].time_ns);
    if (!has_first || fabs(change_ns) > MOST_DRIFT * apart_ns + (double)quantum_ns)
        return (wp_meter_clock){0};
    return (wp_meter_clock){matches[0].time_ns, matches[0].offset_ns, change_ns / apart_ns, 2};
}
