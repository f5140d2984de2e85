#include "analysis/parts/power.h"

#include "base/clock.h"

#define LATEST_NS (INT64_C(1) << 60)

static struct wp_power_bin join(const struct wp_power_bin pair[2])
{
    return (struct wp_power_bin){pair[0].joules + pair[1].joules,
                                 pair[0].covered_ns + pair[1].covered_ns,
                                 pair[0].has_gap || pair[1].has_gap};
}

size_t wp_power_narrow(wp_power_bins *power, size_t most)
{
    if (!power->end_ns)
        return 0;
    for (power->width_ns = WP_MAX(power->width_ns, WP_NS_PER_MS);
         (power->end_ns - 1) / power->width_ns >= (int64_t)most; power->width_ns *= 2)
        for (size_t i = 0; i < WP_POWER_BINS; i++)
            power->bins[i] =
                i < WP_POWER_BINS / 2 ? join(&power->bins[2 * i]) : (struct wp_power_bin){0};
    return (size_t)((power->end_ns - 1) / power->width_ns + 1);
}

void wp_power_add(wp_power_bins *power, int64_t begin_ns, int64_t end_ns, double joules,
                  bool has_gap)
{
    if (begin_ns < 0 || end_ns <= begin_ns || end_ns > LATEST_NS)
        return;
    power->end_ns = WP_MAX(power->end_ns, end_ns);
    wp_power_narrow(power, WP_POWER_BINS);
    for (int64_t i = begin_ns / power->width_ns; i * power->width_ns < end_ns; i++) {
        int64_t inside_ns =
            WP_MIN((i + 1) * power->width_ns, end_ns) - WP_MAX(i * power->width_ns, begin_ns);
        power->bins[i].joules += joules * (double)inside_ns / (double)(end_ns - begin_ns);
        power->bins[i].covered_ns += (double)inside_ns;
        power->bins[i].has_gap |= has_gap;
    }
}

/* Where the samples of the only meter begin or end within a step, their mean stands for it. */
wp_power_step wp_power_step_at(const wp_power_bins *power, size_t index)
{
    const double nearly_all = 0.98;
    const struct wp_power_bin *bin = &power->bins[index];
    int64_t end_ns = WP_MIN((int64_t)(index + 1) * power->width_ns, power->end_ns);
    double length_ns = (double)(end_ns - (int64_t)index * power->width_ns);
    if (bin->covered_ns <= 0)
        return (wp_power_step){end_ns};
    bool lacks_meters =
        power->meters > 1 && bin->covered_ns < nearly_all * length_ns * (double)power->meters;
    double time_ns = power->meters > 1 ? length_ns : WP_MIN(bin->covered_ns, length_ns);
    return (wp_power_step){end_ns, bin->joules / wp_seconds(time_ns), true,
                           bin->has_gap || lacks_meters};
}
