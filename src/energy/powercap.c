/* RAPL through /sys/class/powercap. A zone is known by its name, never by its number. */
#include "energy/sensor.h"

#include "base/files.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char source[] = "RAPL (powercap)";

/* Opened anew each time: a descriptor kept for days could be closed or reused by the program. */
static int read_zone(const wp_counter *counter, int64_t *energy_uj)
{
    if (!wp_read_integer(energy_uj, "%s", counter->path))
        return errno;
    return *energy_uj < 0 ? EINVAL : 0;
}

static int is_zone(const struct dirent *entry)
{
    return strncmp(entry->d_name, "intel-rapl", strlen("intel-rapl")) == 0 &&
           strchr(entry->d_name, ':');
}

static bool is_mmio(const char *directory)
{
    return strstr(directory, "-mmio:");
}

/* MMIO zones come last, so that each finds the zone that it repeats. */
static int compare_zones(const struct dirent **a, const struct dirent **b)
{
    int order = is_mmio((*a)->d_name) - is_mmio((*b)->d_name);
    return order ? order : strverscmp((*a)->d_name, (*b)->d_name);
}

/* P in "package-P" and "package-P-die-D", otherwise -1. */
static int package_in(const char *name)
{
    static const char prefix[] = "package-";
    if (strncmp(name, prefix, strlen(prefix)) != 0)
        return -1;
    return (int)strtol(name + strlen(prefix), NULL, 10);
}

/* AMD's dies all show their socket's one counter; Intel's each have their own. */
static bool dies_mirror(const char *sysfs, const wp_counter *first, const wp_counter *other)
{
    char cpu[64];
    if (wp_read_text(cpu, sizeof cpu, "%s/devices/system/cpu/modalias", sysfs) &&
        strstr(cpu, ",ven"))
        return !strstr(cpu, ",ven0000");
    /* Where the vendor is hidden, the readings tell: separate counters drift far apart. */
    const int64_t near_uj = 20000000;
    int64_t first_uj, other_uj;
    return read_zone(first, &first_uj) == 0 && read_zone(other, &other_uj) == 0 &&
           llabs(first_uj - other_uj) < near_uj;
}

/* The earlier counter of which `zone` is only a second view, if there is one. */
static const wp_counter *find_original(const wp_sensors *sensors, const char *sysfs,
                                       const wp_counter *zone)
{
    const char *part = strchrnul(zone->name, '/');
    for (const wp_counter *other = sensors->counters.items; other != zone; other++) {
        if (other->source != source || other->role == WP_ROLE_CONTAINED)
            continue;
        if (strcmp(other->name, zone->name) == 0)
            return other;
        bool sibling_die = zone->package >= 0 && other->package == zone->package &&
                           strcmp(strchrnul(other->name, '/'), part) == 0;
        if (sibling_die && dies_mirror(sysfs, other, zone))
            return other;
    }
    return NULL;
}

static void add_zone(wp_sensors *sensors, const char *sysfs, const char *directory)
{
    char name[40], parent[40] = "";
    if (!wp_read_text(name, sizeof name, "%s/class/powercap/%s/name", sysfs, directory))
        return;
    const char *last_colon = strrchr(directory, ':');
    if (last_colon != strchr(directory, ':') &&
        !wp_read_text(parent, sizeof parent, "%s/class/powercap/%.*s/name", sysfs,
                      (int)(last_colon - directory), directory))
        return;
    wp_counter *zone = WP_ARRAY_ADD(sensors->counters);
    if (!zone)
        return;

    zone->source = source;
    zone->read = read_zone;
    zone->package = package_in(*parent ? parent : name);
    snprintf(zone->name, sizeof zone->name, "%s%s%s", parent, *parent ? "/" : "", name);
    wp_path(zone->path, "%s/class/powercap/%s/energy_uj", sysfs, directory);
    wp_read_integer(&zone->range_uj, "%s/class/powercap/%s/max_energy_range_uj", sysfs, directory);

    bool inside_parent = *parent && strcmp(name, "dram") != 0;
    const wp_counter *original = inside_parent ? NULL : find_original(sensors, sysfs, zone);
    if (inside_parent || original) {
        zone->role = WP_ROLE_CONTAINED;
        wp_copy_text(zone->within, sizeof zone->within, original ? original->name : parent);
    } else {
        zone->role = zone->package >= 0 ? WP_ROLE_PACKAGE : WP_ROLE_BESIDE;
    }
    if (is_mmio(directory) && zone->role == WP_ROLE_CONTAINED)
        snprintf(zone->name, sizeof zone->name, "mmio:%s%s%s", parent, *parent ? "/" : "", name);
}

static void explain_refusal(wp_sensors *sensors, const char *sysfs, size_t first)
{
    for (size_t i = first; i < sensors->counters.count; i++) {
        const wp_counter *zone = &sensors->counters.items[i];
        int64_t energy_uj;
        int cause = zone->role == WP_ROLE_PACKAGE ? read_zone(zone, &energy_uj) : 0;
        if (cause != EACCES && cause != EPERM)
            continue;
        wp_sensors_add_obstacle(
            sensors, source, true,
            "RAPL is present, but reading it is not permitted. An administrator can allow it "
            "with 'chmod a+r %.200s/class/powercap/intel-rapl:*/energy_uj' at every boot, or "
            "with chgrp and g+r for one group (Linux restricts it because of CVE-2020-8694).",
            sysfs);
        return;
    }
}

void wp_powercap_discover(wp_sensors *sensors, const char *sysfs)
{
    char root[PATH_MAX];
    struct dirent **zones = NULL;
    int count = wp_path(root, "%s/class/powercap", sysfs)
                    ? scandir(root, &zones, is_zone, compare_zones)
                    : -1;
    if (count < 0) {
        wp_sensors_add_obstacle(sensors, source, false,
                                "%.200s: %s. Virtual machines and containers usually hide it.",
                                root, strerror(errno));
        return;
    }
    size_t first = sensors->counters.count;
    for (int i = 0; i < count; i++) {
        add_zone(sensors, sysfs, zones[i]->d_name);
        free(zones[i]);
    }
    free(zones);
    if (sensors->counters.count == first)
        wp_sensors_add_obstacle(
            sensors, source, false,
            "%.200s has no RAPL zone. An administrator can try 'modprobe intel_rapl_msr'.", root);
    explain_refusal(sensors, sysfs, first);
}
