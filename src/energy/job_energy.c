#include "energy/job_energy.h"

#include "base/clock.h"
#include "model/apportion.h"

double wp_job_counter_j(const wp_meter *meter, size_t index)
{
    const wp_counter *counter = &meter->sensors.counters.items[index];
    if (counter->part == WP_PART_GPU)
        return wp_gpu_use_figures(meter->gpus, index).charged_j;
    if (meter->basis == WP_BASIS_COUNTERS && counter->role == WP_ROLE_PACKAGE)
        return meter->counters[index].charged_j;
    return meter->basis == WP_BASIS_TOTAL && counter == meter->total.counter
               ? meter->total.processor_j
               : 0;
}

bool wp_job_counts(const wp_meter *meter, size_t index)
{
    const wp_counter *counter = &meter->sensors.counters.items[index];
    if (counter->part == WP_PART_GPU)
        return wp_gpu_use_figures(meter->gpus, index).is_used;
    if (meter->basis == WP_BASIS_COUNTERS && counter->role == WP_ROLE_PACKAGE)
        return wp_meter_counts(meter, counter) || wp_meter_part(meter, counter->packages) > 0;
    return meter->basis == WP_BASIS_TOTAL && counter == meter->total.counter;
}

static void add_counters(const wp_meter *meter, wp_job_energy *energy)
{
    for (size_t i = 0; i < meter->sensors.counters.count; i++) {
        if (!wp_job_counts(meter, i))
            continue;
        wp_gpu_figures gpu = wp_gpu_use_figures(meter->gpus, i);
        energy->at_least |= meter->counters[i].gauge.gap_count > 0;
        energy->is_apportioned |= gpu.is_shared;
        energy->gpu_j += gpu.charged_j;
        energy->gpu_idle_watts += gpu.idle_watts;
        if (meter->sensors.counters.items[i].role == WP_ROLE_PACKAGE) {
            energy->processor_j += meter->counters[i].charged_j;
            energy->seen_j += meter->counters[i].gauge.seen_j;
        }
    }
}

static wp_job_power fit_power(const wp_meter *meter, double joules)
{
    double cpu_watts = meter->power.busy_watts - meter->power.idle_watts;
    double busy_j = cpu_watts * meter->busy_core_seconds;
    /* A sensor sees all the cores that the job holds, and the estimate those of its threads. */
    double idle_j = meter->basis == WP_BASIS_ESTIMATE
                        ? meter->model_j - busy_j
                        : meter->power.idle_watts * meter->held_core_seconds;
    double scale = idle_j + busy_j > 0 ? joules / (idle_j + busy_j) : 0;
    return (wp_job_power){scale * idle_j / wp_seconds((double)WP_MAX(meter->now_ns, 1)),
                          scale * cpu_watts, meter->reach};
}

wp_job_energy wp_job_energy_of(const wp_meter *meter)
{
    wp_job_energy energy = {.at_least = meter->misses_processes || meter->sensors.lacks_gpus ||
                                        wp_gpu_use_is_unknown(meter->gpus)};
    add_counters(meter, &energy);
    if (meter->basis == WP_BASIS_ESTIMATE) {
        energy.processor_j = energy.seen_j = meter->model_j;
    } else if (meter->basis != WP_BASIS_COUNTERS) {
        energy.processor_j = meter->total.processor_j;
        energy.seen_j = energy.processor_j * meter->total.seen_j / meter->total.charged_j;
    }
    energy.is_apportioned |= wp_is_only_a_part(energy.processor_j, energy.seen_j);
    energy.power = fit_power(meter, energy.processor_j);
    return energy;
}

double wp_job_power_joules(wp_job_power power, int64_t time_ns, int64_t cpu_ns)
{
    double seconds = wp_seconds((double)time_ns);
    return power.idle_watts * seconds +
           power.cpu_watts * wp_busy_core_seconds(power.reach, seconds, wp_seconds((double)cpu_ns));
}
