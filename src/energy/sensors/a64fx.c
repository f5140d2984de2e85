/* Fujitsu's A64FX, which counts energy as hardware events of each core and each group of them. */
#include "energy/counters/perf_event.h"

#include "base/files.h"

#include <linux/perf_event.h>
#include <math.h>
#include <stdlib.h>

enum { GROUPS = 4, MOST_CORES = 48 };
enum { EA_CORE = 0x01E0, EA_L2 = 0x03E0, EA_MEMORY = 0x03E8 };

/* No event covers the package, so its counter adds up those of the cores and their caches. */
typedef struct {
    size_t count;
    struct {
        const wp_perf_event *event;
        double microjoules_per_count;
    } terms[MOST_CORES + GROUPS];
} package_sum;

static int read_sum(const wp_counter *counter, int64_t *energy_uj)
{
    const package_sum *sum = counter->device;
    double total_uj = 0;
    for (size_t i = 0; i < sum->count; i++) {
        uint64_t count;
        int failure = wp_perf_event_read(sum->terms[i].event, &count);
        if (failure)
            return failure;
        total_uj += (double)count * sum->terms[i].microjoules_per_count;
    }
    *energy_uj = llround(total_uj);
    return 0;
}

static bool is_a64fx(const char *sysfs)
{
    const uint64_t maker_and_part = 0xff00fff0, a64fx = 0x46000010;
    char text[32];
    return wp_read_text(text, sizeof text,
                        "%s/devices/system/cpu/cpu0/regs/identification/midr_el1", sysfs) &&
           (strtoull(text, NULL, 16) & maker_and_part) == a64fx;
}

/* Gives 48, 24 or 0. Up to four assistant cores come before those that compute. */
static int find_compute_cores(const wp_topology *topology, int cpus[MOST_CORES])
{
    int online = 0;
    for (size_t cpu = 0; cpu < topology->cpu_count; cpu++)
        online += topology->online[cpu];
    int cores = online >= MOST_CORES ? MOST_CORES : MOST_CORES / 2;
    if (online < cores || online > cores + GROUPS)
        return 0;
    for (int cpu = (int)topology->cpu_count, left = cores; left > 0 && cpu-- > 0;)
        if (topology->online[cpu])
            cpus[--left] = cpu;
    return cores;
}

typedef struct {
    wp_part part;
    const char *name, *label;
    uint64_t config;
    double nanojoules_per_count;
    int count, offset; /* how many there are, and on which core of its share each is read */
} event_kind;

static bool add_events(wp_sensors *sensors, const event_kind *kind, const int *cpus, int cores,
                       package_sum *sum)
{
    for (int i = 0; i < kind->count; i++) {
        int cpu = cpus[i * (cores / kind->count) + kind->offset];
        wp_perf_event *event = wp_perf_event_open(sensors, PERF_TYPE_RAW, kind->config, cpu);
        wp_counter *counter =
            event ? wp_sensors_add(sensors, kind->part, "package-0/%s-%d", kind->name, i) : NULL;
        if (!counter)
            return false;
        wp_counter_label(counter, "%s_%0*d", kind->label, kind->count > GROUPS ? 2 : 1, i);
        counter->packages = sensors->topology.all;
        counter->cpu = cpu;
        counter->read = wp_counter_read_event;
        counter->device = event;
        counter->scale = kind->nanojoules_per_count / 1000;
        if (kind->part == WP_PART_MEMORY)
            continue;
        wp_counter_place(counter, "package-0");
        sum->terms[sum->count].event = event;
        sum->terms[sum->count++].microjoules_per_count = counter->scale;
    }
    return true;
}

static bool add_counters(wp_sensors *sensors, const int *cpus, int cores)
{
    package_sum *sum = calloc(1, sizeof *sum);
    if (!sum || !wp_sensors_keep_open(sensors, free, sum))
        return false;
    wp_counter *package = wp_sensors_add(sensors, WP_PART_PACKAGE, "package-0");
    if (!package)
        return false;
    package->packages = sensors->topology.all;
    package->period_ns = cores * WP_PERIOD_PER_CORE_NS;
    package->read = read_sum;
    package->device = sum;

    bool full = cores == MOST_CORES;
    const event_kind kinds[] = {
        {WP_PART_CORE, "core", "EA_CORE", EA_CORE, full ? 8 : 9, cores, 0},
        {WP_PART_DETAIL, "l2", "EA_L2", EA_L2, full ? 32 : 36, GROUPS, 0},
        {WP_PART_MEMORY, "memory", "EA_MEM", EA_MEMORY, 256, GROUPS, 1},
    };
    for (size_t i = 0; i < WP_COUNT_OF(kinds); i++)
        if (!add_events(sensors, &kinds[i], cpus, cores, sum))
            return false;
    return true;
}

static void discover(wp_sensors *sensors)
{
    int cpus[MOST_CORES] = {0}, cores = find_compute_cores(&sensors->topology, cpus);
    if (!is_a64fx(sensors->sysfs)) {
        wp_sensors_explain(sensors, "The processor is not an A64FX.");
    } else if (!cores) {
        wp_sensors_explain(sensors,
                           "The joules of a count are known only with 24 or 48 cores online.");
    } else if (!add_counters(sensors, cpus, cores)) {
        wp_perf_event_explain(sensors, errno, true);
        sensors->counters.count = sensors->first;
    }
}

const wp_sensor wp_a64fx_sensor = {"a64fx", "a64fx", "A64FX", discover};
