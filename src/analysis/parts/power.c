#include "analysis/parts/power.h"

#include "base/clock.h"

#define LATEST_NS (INT64_C(1) << 60)

size_t wp_power_narrow(wp_power_bins *bins, size_t most)
{
    if (!bins->end_ns)
        return 0;
    for (bins->width_ns = WP_MAX(bins->width_ns, WP_NS_PER_MS);
         (bins->end_ns - 1) / bins->width_ns >= (int64_t)most; bins->width_ns *= 2)
        for (size_t i = 0; i < WP_POWER_BINS; i++)
            bins->joules[i] =
                i < WP_POWER_BINS / 2 ? bins->joules[2 * i] + bins->joules[2 * i + 1] : 0;
    return (size_t)((bins->end_ns - 1) / bins->width_ns + 1);
}

void wp_power_add(wp_power_bins *bins, int64_t begin_ns, int64_t end_ns, double joules)
{
    if (begin_ns < 0 || end_ns <= begin_ns || end_ns > LATEST_NS)
        return;
    bins->end_ns = WP_MAX(bins->end_ns, end_ns);
    wp_power_narrow(bins, WP_POWER_BINS);
    for (int64_t i = begin_ns / bins->width_ns; i * bins->width_ns < end_ns; i++) {
        int64_t inside_ns =
            WP_MIN((i + 1) * bins->width_ns, end_ns) - WP_MAX(i * bins->width_ns, begin_ns);
        bins->joules[i] += joules * (double)inside_ns / (double)(end_ns - begin_ns);
    }
}

int64_t wp_power_end_ns(const wp_power_bins *bins, size_t index)
{
    return WP_MIN((int64_t)(index + 1) * bins->width_ns, bins->end_ns);
}

double wp_power_watts(const wp_power_bins *bins, size_t index)
{
    return bins->joules[index] /
           wp_seconds((double)(wp_power_end_ns(bins, index) - (int64_t)index * bins->width_ns));
}
