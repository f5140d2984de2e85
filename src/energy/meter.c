#include "energy/meter.h"

#include "base/clock.h"

#include <stdlib.h>

wp_meter *wp_meter_open(const wp_settings *settings, size_t process_count)
{
    wp_meter *meter = calloc(1, sizeof *meter);
    if (!meter)
        return NULL;
    wp_sensors_discover(&meter->sensors, settings->sysfs);
    wp_topology_load(&meter->topology, settings->sysfs);
    meter->power = (wp_cpu_power){settings->idle_watts, settings->busy_watts};
    meter->process_count = process_count;
    meter->processes = calloc(process_count, sizeof *meter->processes);
    meter->counters = calloc(meter->sensors.counters.count + 1, sizeof *meter->counters);
    if (!meter->processes || !meter->counters) {
        wp_meter_close(meter);
        return NULL;
    }
    for (size_t i = 0; i < meter->sensors.counters.count; i++)
        meter->counters[i].gauge.range_uj = meter->sensors.counters.items[i].range_uj;
    wp_topology_busy_ns(&meter->topology, meter->busy_before_ns);
    return meter;
}

void wp_meter_close(wp_meter *meter)
{
    if (!meter)
        return;
    for (size_t i = 0; meter->counters && i < meter->sensors.counters.count; i++)
        free(meter->counters[i].account.shares.items);
    for (size_t i = 0; meter->processes && i < meter->process_count; i++)
        free(meter->processes[i].account.shares.items);
    free(meter->counters);
    free(meter->processes);
    free(meter->threads.items);
    wp_sensors_release(&meter->sensors);
    free(meter);
}

static bool covers(const wp_counter *counter, wp_packages packages)
{
    return counter->role == WP_ROLE_PACKAGE && (wp_package_bit(counter->package) & packages);
}

bool wp_meter_counts(const wp_meter *meter, const wp_counter *counter)
{
    return covers(counter, meter->occupied);
}

static bool add_thread(wp_meter *meter, const wp_activity *activity, size_t index)
{
    const wp_activity_thread *thread = &activity->threads[index];
    for (size_t i = 0; i < meter->sensors.counters.count; i++) {
        const wp_counter *counter = &meter->sensors.counters.items[i];
        if (counter->role == WP_ROLE_PACKAGE &&
            !wp_account_join(&meter->counters[i].account, index, covers(counter, thread->packages),
                             thread->useful_ns, activity->now_ns))
            return false;
    }
    return wp_account_join(&meter->processes[thread->process].account, index, true,
                           thread->useful_ns, activity->now_ns) &&
           WP_ARRAY_ADD(meter->threads);
}

static void sample_counter(const wp_counter *counter, wp_metered_counter *metered,
                           const wp_activity *activity)
{
    int64_t reading_uj = 0;
    int failure = counter->read(counter, &reading_uj);
    double joules;
    if (!wp_gauge_update(&metered->gauge, activity->now_ns, failure, reading_uj, &joules))
        return;
    for (size_t i = 0; i < metered->account.shares.count; i++) {
        wp_share *share = &metered->account.shares.items[i];
        share->present = covers(counter, activity->threads[share->thread].packages);
        share->useful_ns = activity->threads[share->thread].useful_ns;
    }
    wp_account_settle(&metered->account, activity->now_ns, joules);
}

static void estimate_process(wp_meter *meter, size_t index, const wp_activity *activity)
{
    wp_metered_process *process = &meter->processes[index];
    wp_account *account = &process->account;
    for (size_t i = 0; i < account->shares.count; i++) {
        wp_share *share = &account->shares.items[i];
        share->useful_ns = activity->threads[share->thread].useful_ns;
    }
    /* Each thread holds a core, as far as there are cores. */
    size_t threads = WP_MAX(activity->thread_count, meter->topology.cpu_count);
    double cores = (double)(account->shares.count * meter->topology.cpu_count) / (double)threads;
    /*
     * The kernel books CPU time in ticks, so a short interval can show more than its cores had.
     * Up to a tick or two of that waits for the next interval, where it is missing.
     */
    double interval_ns = (double)(activity->now_ns - account->settled_ns);
    int64_t cpu_ns = WP_MAX(activity->cpu_ns[index] - process->cpu_ns, 0);
    int64_t excess_ns = WP_MAX(cpu_ns - (int64_t)(cores * interval_ns), 0);
    cpu_ns -= WP_MIN(excess_ns, 10 * WP_NS_PER_MS);
    process->cpu_ns += cpu_ns;
    wp_account_settle(account, activity->now_ns,
                      wp_cpu_power_joules(meter->power, cores, wp_seconds(interval_ns),
                                          wp_seconds((double)cpu_ns)));
}

void wp_meter_sample(wp_meter *meter, const wp_activity *activity)
{
    while (!meter->exhausted && meter->threads.count < activity->thread_count)
        meter->exhausted = !add_thread(meter, activity, meter->threads.count);
    if (meter->exhausted)
        return;
    for (size_t i = 0; i < activity->thread_count; i++)
        meter->occupied |= activity->threads[i].packages;
    for (size_t i = 0; i < meter->sensors.counters.count; i++)
        if (meter->sensors.counters.items[i].role != WP_ROLE_CONTAINED)
            sample_counter(&meter->sensors.counters.items[i], &meter->counters[i], activity);
    for (size_t i = 0; i < meter->process_count; i++)
        estimate_process(meter, i, activity);
    meter->now_ns = activity->now_ns;
}

static void pay_out(wp_meter *meter, const wp_account *account)
{
    for (size_t i = 0; i < account->shares.count; i++) {
        const wp_share *share = &account->shares.items[i];
        meter->threads.items[share->thread].useful_j += share->useful_j;
        meter->threads.items[share->thread].waiting_j += share->waiting_j;
    }
}

static int64_t others_cpu_ns(const wp_meter *meter)
{
    int64_t busy_ns[WP_MAX_PACKAGES], others_ns = 0;
    wp_topology_busy_ns(&meter->topology, busy_ns);
    for (int package = 0; package < WP_MAX_PACKAGES; package++)
        if (meter->occupied & wp_package_bit(package))
            others_ns += busy_ns[package] - meter->busy_before_ns[package];
    for (size_t i = 0; i < meter->process_count; i++)
        others_ns -= meter->processes[i].cpu_ns;
    return WP_MAX(others_ns, 0);
}

void wp_meter_finish(wp_meter *meter)
{
    if (meter->exhausted)
        return;
    for (size_t i = 0; i < meter->sensors.counters.count; i++) {
        if (meter->sensors.counters.items[i].role != WP_ROLE_CONTAINED)
            wp_gauge_finish(&meter->counters[i].gauge, meter->now_ns);
        meter->measured |= wp_account_shared_j(&meter->counters[i].account) > 0;
        pay_out(meter, &meter->counters[i].account);
    }
    if (meter->measured)
        meter->others_cpu_ns = others_cpu_ns(meter);
    for (size_t i = 0; !meter->measured && i < meter->process_count; i++)
        pay_out(meter, &meter->processes[i].account);
}
