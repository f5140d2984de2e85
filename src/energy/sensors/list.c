#include "energy/sensors/list.h"

#include "base/text.h"
#include "energy/counters/sensor.h"
#include "energy/counters/vendor.h"

#include <stdio.h>
#include <string.h>

/* Where two measure the same thing, the earlier is used. Keep each family together. */
#define EACH_SENSOR(X)                                                                             \
    X(wp_powercap_sensor)                                                                          \
    X(wp_perf_event_sensor)                                                                        \
    X(wp_msr_sensor)                                                                               \
    X(wp_likwid_sensor)                                                                            \
    X(wp_a64fx_sensor)                                                                             \
    X(wp_nvml_sensor)                                                                              \
    X(wp_rocm_smi_sensor)                                                                          \
    X(wp_amd_smi_sensor)                                                                           \
    X(wp_hdeem_sensor)                                                                             \
    X(wp_cray_sensor)                                                                              \
    X(wp_hwmon_sensor)

#define DECLARE(sensor) extern const wp_sensor sensor;
#define ADDRESS(sensor) &(sensor),
EACH_SENSOR(DECLARE)
static const wp_sensor *const kinds[] = {EACH_SENSOR(ADDRESS)};

const wp_sensor *wp_sensor_named(const char *name)
{
    for (size_t i = 0; i < WP_COUNT_OF(kinds); i++)
        if (strcmp(name, kinds[i]->name) == 0)
            return kinds[i];
    return NULL;
}

enum { ALL_SENSORS = (1 << WP_COUNT_OF(kinds)) - 1 };

/* One bit for each sensor that the word stands for. */
static unsigned sensors_named(char *word)
{
    for (char *dash; (dash = strchr(word, '-'));)
        *dash = '_';
    unsigned named = strcasecmp(word, "all") == 0 ? ALL_SENSORS : 0;
    for (size_t i = 0; i < WP_COUNT_OF(kinds); i++)
        if (strcasecmp(word, kinds[i]->name) == 0 || strcasecmp(word, kinds[i]->family) == 0)
            named |= 1U << i;
    return named;
}

static bool refuse(const char *word, wp_error *error)
{
    char words[512] = "";
    for (size_t i = 0; i < WP_COUNT_OF(kinds); i++) {
        const char *name = kinds[i]->name, *family = kinds[i]->family;
        bool opens = i == 0 || strcmp(family, kinds[i - 1]->family) != 0;
        bool closes = i + 1 == WP_COUNT_OF(kinds) || strcmp(family, kinds[i + 1]->family) != 0;
        bool nested = !opens || !closes || strcmp(name, family) != 0;
        size_t length = strlen(words);
        snprintf(words + length, sizeof words - length, "%s%s%s%s, ", nested && opens ? family : "",
                 nested && opens ? " (" : "", name, nested && closes ? ")" : "");
    }
    return wp_fail(error, "'%.100s' is none of the sensors %sall, none", word, words);
}

/* A word that is not known does not spoil the others. */
static bool parse_choice(const char *choice, unsigned *chosen, wp_error *error)
{
    char list[512], *rest = list;
    wp_copy_text(list, sizeof list, choice);
    bool known = true, empty = true;
    *chosen = 0;
    for (char *word; (word = wp_next_item(&rest));) {
        unsigned named = sensors_named(word);
        if (named || strcasecmp(word, "none") == 0)
            empty = false;
        else
            known = refuse(word, error);
        *chosen |= named;
    }
    if (empty)
        *chosen = ALL_SENSORS;
    return known;
}

bool wp_sensors_check_choice(const char *choice, wp_error *error)
{
    return parse_choice(choice, &(unsigned){0}, error);
}

static void ask(wp_sensors *sensors, const wp_sensor *sensor)
{
    sensors->current = sensor;
    sensors->first = sensors->counters.count;
    if (sensor->fallback_for && wp_sensors_skip_if_covered(sensors, sensor->fallback_for))
        return;
    if (sensor->library)
        wp_vendor_discover(sensors);
    else
        sensor->discover(sensors);
    if (sensor->may_hang)
        wp_sensors_guard(sensors);
}

void wp_sensors_discover(wp_sensors *sensors, const char *sysfs, const char *choice)
{
    *sensors = (wp_sensors){.sysfs = sysfs};
    wp_topology_load(&sensors->topology, sysfs);
    unsigned chosen;
    wp_error error;
    bool understood = parse_choice(choice, &chosen, &error);
    for (size_t i = 0; i < WP_COUNT_OF(kinds); i++)
        if (chosen & (1U << i))
            ask(sensors, kinds[i]);
    wp_sensors_assign_roles(sensors);
    static const wp_sensor unknown = {.title = "A chosen sensor"};
    sensors->current = &unknown;
    if (!understood)
        wp_sensors_explain_refusal(sensors, "%s.", error.text);
    sensors->sysfs = NULL;
}
