/* The power-management counters of HPE Cray nodes. */
#include "energy/counters/sensor.h"

#include "base/files.h"
#include "base/text.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define FOLDER "%s/cray/pm_counters"

enum { MOST_DEVICES = 16 };

/* A line is "1234 J", and on newer nodes "1234 J 1700000000000000 us". */
static int read_line(const wp_counter *counter, int64_t *reading)
{
    char line[96], *rest = line;
    if (!wp_read_text(line, sizeof line, "%s", counter->path))
        return errno;
    const char *number = wp_next_item(&rest), *unit = wp_next_item(&rest);
    int64_t value;
    if (!unit || strcmp(unit, counter->gives_power ? "W" : "J") != 0 ||
        !wp_parse_integer(number, &value) || value < 0 ||
        __builtin_mul_overflow(value, 1000000, reading))
        return EINVAL;
    return 0;
}

/* `stem` comes before "energy" in the file's name. Power serves where there is no such file. */
static wp_counter *add_counter(wp_sensors *sensors, wp_part part, const char *name,
                               const char *stem)
{
    char path[PATH_MAX];
    bool energy = wp_path(path, FOLDER "/%senergy", sensors->sysfs, stem) && !access(path, F_OK);
    if (!energy && (!wp_path(path, FOLDER "/%spower", sensors->sysfs, stem) || access(path, F_OK)))
        return NULL;
    wp_counter *counter = wp_sensors_add(sensors, part, "%s", name);
    if (!counter)
        return NULL;
    int64_t hertz = 10;
    wp_read_integer(&hertz, FOLDER "/raw_scan_hz", sensors->sysfs);
    counter->refresh_ns = WP_NS_PER_S / WP_MAX(hertz, 1);
    /* A counter that threads share is read often, to see when it steps. */
    if (part == WP_PART_PACKAGE || part == WP_PART_MEMORY)
        counter->packages = sensors->topology.all;
    else
        counter->period_ns = counter->refresh_ns;
    wp_counter_label(counter, "%senergy", stem);
    wp_copy_text(counter->path, sizeof counter->path, path);
    counter->gives_power = !energy;
    counter->read = read_line;
    wp_counter_try(counter);
    return counter;
}

static void add_numbered(wp_sensors *sensors, wp_part part, const char *word)
{
    for (int i = 0; i < MOST_DEVICES; i++) {
        char name[32], stem[32];
        snprintf(name, sizeof name, "%s-%d", word, i);
        snprintf(stem, sizeof stem, "%s%d_", word, i);
        wp_counter *counter = add_counter(sensors, part, name, stem);
        if (!counter)
            return;
        if (part == WP_PART_DETAIL)
            wp_counter_place(counter, "%s", word);
    }
}

static void discover(wp_sensors *sensors)
{
    add_counter(sensors, WP_PART_NODE, "node", "");
    if (add_counter(sensors, WP_PART_PACKAGE, "cpu", "cpu_"))
        add_numbered(sensors, WP_PART_DETAIL, "cpu");
    add_counter(sensors, WP_PART_MEMORY, "memory", "memory_");
    add_numbered(sensors, WP_PART_GPU, "accel");
    if (sensors->counters.count == sensors->first)
        wp_sensors_explain(sensors, "There is no %.200s/cray/pm_counters.", sensors->sysfs);
    if (!wp_sensors_refused_counter(sensors))
        return;
    wp_sensors_explain_refusal(sensors, "Reading %.200s/cray/pm_counters is not permitted.",
                               sensors->sysfs);
    wp_sensors_advise(sensors, "An administrator can allow it with chmod.");
}

const wp_sensor wp_cray_sensor = {"cray", "cray", "Cray pm_counters", discover};
