#include "energy/sensors/source.h"

#include "base/files.h"
#include "base/text.h"
#include "energy/sensors/guard.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Where two sources measure the same thing, the earlier is used. */
static const struct {
    const char *name, *family, *title;
    void (*discover)(wp_sensors *);
    bool may_hang;
} sources[] = {
    {"powercap", "rapl", "RAPL (powercap)", wp_powercap_discover},
    {"perf_event", "rapl", "RAPL (perf_event)", wp_perf_rapl_discover},
    {"msr", "rapl", "RAPL (MSR)", wp_msr_discover},
    {"likwid", "rapl", "RAPL (LIKWID)", wp_likwid_discover},
    {"a64fx", "a64fx", "A64FX", wp_a64fx_discover},
    {"nvml", "nvml", "NVML", wp_nvml_discover},
    {"rocm_smi", "rocm", "ROCm SMI", wp_rocm_smi_discover},
    {"amd_smi", "rocm", "AMD SMI", wp_amd_smi_discover},
    {"hdeem", "hdeem", "HDEEM", wp_hdeem_discover},
    {"cray", "cray", "Cray pm_counters", wp_cray_discover},
    {"hwmon", "hwmon", "hwmon", wp_hwmon_discover, .may_hang = true},
};

enum { ALL_SOURCES = (1 << WP_COUNT_OF(sources)) - 1 };

/* One bit for each source that the word stands for. */
static unsigned sources_named(char *word)
{
    for (char *dash; (dash = strchr(word, '-'));)
        *dash = '_';
    unsigned named = strcasecmp(word, "all") == 0 ? ALL_SOURCES : 0;
    for (size_t i = 0; i < WP_COUNT_OF(sources); i++)
        if (strcasecmp(word, sources[i].name) == 0 || strcasecmp(word, sources[i].family) == 0)
            named |= 1U << i;
    return named;
}

/* A word that is not known does not spoil the others. */
static bool parse_choice(const char *choice, unsigned *chosen, wp_error *error)
{
    char list[512], *rest = list;
    wp_copy_text(list, sizeof list, choice);
    bool known = true, empty = true;
    *chosen = 0;
    for (char *word; (word = wp_next_item(&rest));) {
        unsigned named = sources_named(word);
        if (named || strcasecmp(word, "none") == 0)
            empty = false;
        else
            known = wp_fail(error,
                            "'%.100s' is none of the sensors rapl (powercap, perf_event, msr, "
                            "likwid), a64fx, nvml, rocm (rocm_smi, amd_smi), hdeem, cray, hwmon, "
                            "all, none",
                            word);
        *chosen |= named;
    }
    if (empty)
        *chosen = ALL_SOURCES;
    return known;
}

bool wp_sensors_check_choice(const char *choice, wp_error *error)
{
    return parse_choice(choice, &(unsigned){0}, error);
}

void wp_sensors_discover(wp_sensors *sensors, const char *sysfs, const char *choice)
{
    *sensors = (wp_sensors){.sysfs = sysfs};
    wp_topology_load(&sensors->topology, sysfs);
    unsigned chosen;
    wp_error error;
    bool understood = parse_choice(choice, &chosen, &error);
    for (size_t i = 0; i < WP_COUNT_OF(sources); i++) {
        sensors->source = sources[i].title;
        sensors->family = sources[i].family;
        size_t first = sensors->counters.count;
        if (chosen & (1U << i))
            sources[i].discover(sensors);
        if (sources[i].may_hang)
            wp_sensors_guard(sensors, first);
    }
    wp_sensors_assign_roles(sensors);
    sensors->source = "A chosen sensor";
    if (!understood)
        wp_sensors_add_obstacle(sensors, true, "%s.", error.text);
    sensors->sysfs = NULL;
}

void wp_sensors_release(wp_sensors *sensors)
{
    wp_sensors_close_devices(sensors);
    free(sensors->counters.items);
    free(sensors->obstacles.items);
    *sensors = (wp_sensors){0};
}

#define FORMAT_INTO(text, format)                                                                  \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        vsnprintf(text, sizeof(text), format, arguments);                                          \
        va_end(arguments);                                                                         \
    } while (0)

wp_counter *wp_sensors_add(wp_sensors *sensors, wp_part part, const char *name_format, ...)
{
    wp_counter *counter = WP_ARRAY_ADD(sensors->counters);
    if (!counter)
        return NULL;
    counter->source = sensors->source;
    counter->family = sensors->family;
    counter->part = part;
    FORMAT_INTO(counter->name, name_format);
    return counter;
}

void wp_counter_label(wp_counter *counter, const char *format, ...)
{
    FORMAT_INTO(counter->label, format);
}

void wp_counter_place(wp_counter *counter, const char *within_format, ...)
{
    FORMAT_INTO(counter->within, within_format);
}

void wp_counter_try(wp_counter *counter)
{
    counter->failure = counter->read(counter, &(int64_t){0});
}

/* Opened anew each time: a descriptor kept for days could be closed or reused by the program. */
int wp_counter_read_file(const wp_counter *counter, int64_t *reading)
{
    if (!wp_read_integer(reading, "%s", counter->path))
        return errno;
    return *reading < 0 ? EINVAL : 0;
}

void wp_sensors_add_obstacle(wp_sensors *sensors, bool forbidden, const char *format, ...)
{
    wp_obstacle *obstacle = WP_ARRAY_ADD(sensors->obstacles);
    if (!obstacle)
        return;
    obstacle->source = sensors->source;
    obstacle->forbidden = forbidden;
    FORMAT_INTO(obstacle->reason, format);
}

void wp_sensors_give_up(wp_sensors *sensors, const char *format, ...)
{
    char cause[512];
    FORMAT_INTO(cause, format);
    size_t count = sensors->obstacles.count;
    wp_sensors_add_obstacle(sensors, false, "%s was not read: %s", sensors->source, cause);
    if (sensors->obstacles.count > count)
        sensors->obstacles.items[count].is_given_up = true;
}

bool wp_sensors_keep_open(wp_sensors *sensors, void (*close)(void *), void *device)
{
    wp_open_device *kept = WP_ARRAY_ADD(sensors->devices);
    if (kept)
        *kept = (wp_open_device){close, device};
    else
        close(device);
    return kept;
}

const wp_counter *wp_sensors_forerunner(const wp_sensors *sensors, wp_part part)
{
    for (size_t i = 0; i < sensors->counters.count; i++) {
        const wp_counter *counter = &sensors->counters.items[i];
        if (counter->part == part && !counter->failure && counter->source != sensors->source &&
            strcmp(counter->family, sensors->family) == 0)
            return counter;
    }
    return NULL;
}

bool wp_sensors_give_way(wp_sensors *sensors, wp_part part)
{
    const wp_counter *forerunner = wp_sensors_forerunner(sensors, part);
    if (forerunner)
        wp_sensors_add_obstacle(sensors, false, "Not tried, since %s works.", forerunner->source);
    return forerunner;
}
