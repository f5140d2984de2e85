/* HDEEM, the power meter of Bull and Atos blades, through a library that asks their controller. */
#include "energy/counters/sensor.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The records as release 2.2 has them, with room for what a later patch may add. */
#define KNOWN_RELEASE "2.2."

typedef struct {
    const char *host, *user, *password;
    char connection[16];
    int32_t regulator_count, blade_count;
    char **regulator_names, **blade_names;
    char rest[256];
} controller;

typedef struct {
    void *extremes[4];
    double *regulator_joules, *blade_joules;
    char rest[256];
} statistics;

typedef struct {
    _Alignas(8) uint8_t flags;
    char rest[256];
} collection_status;

enum { SUCCESS = 0, METER_COLLECTS = 1 << 0, CONTROLLER_COLLECTS = 1 << 3 };

static struct {
    void (*version)(char *text, int size);
    int (*connect)(controller *, const char *version);
    int (*status)(controller *, collection_status *);
    int (*clear)(controller *), (*start)(controller *), (*stop)(controller *);
    int (*fetch)(controller *, statistics *);
    void (*discard)(statistics *);
    void (*disconnect)(controller *);
} hdeem;

typedef struct {
    controller bmc;
    bool collecting, started_here;
    statistics latest;
    int64_t fetched_ns; /* 0 if `latest` holds nothing */
} blade;

/* There is one collection for the whole blade. Somebody else's is read, and never disturbed. */
static bool join_collection(blade *node)
{
    collection_status status = {0};
    if (hdeem.status(&node->bmc, &status) != SUCCESS)
        return false;
    if (status.flags & (METER_COLLECTS | CONTROLLER_COLLECTS))
        return true;
    node->started_here = hdeem.clear(&node->bmc) == SUCCESS && hdeem.start(&node->bmc) == SUCCESS;
    return node->started_here;
}

static void discard_latest(blade *node)
{
    if (node->fetched_ns)
        hdeem.discard(&node->latest);
    node->latest = (statistics){0};
    node->fetched_ns = 0;
}

/* One question to the controller serves all the counters of one sample. */
static bool fetch(blade *node)
{
    if (node->fetched_ns && wp_monotonic_ns() - node->fetched_ns < 10 * WP_NS_PER_MS)
        return true;
    discard_latest(node);
    if (!node->collecting)
        node->collecting = join_collection(node);
    if (node->collecting && hdeem.fetch(&node->bmc, &node->latest) == SUCCESS)
        node->fetched_ns = wp_monotonic_ns();
    return node->fetched_ns;
}

static int read_sensor(const wp_counter *counter, int64_t *energy_uj)
{
    blade *node = counter->device;
    if (!fetch(node))
        return EIO;
    const double *all =
        counter->part == WP_PART_NODE ? node->latest.blade_joules : node->latest.regulator_joules;
    double joules = all ? all[counter->address] : NAN;
    if (!(joules >= 0 && joules < 1e12))
        return EINVAL;
    *energy_uj = llround(joules * 1e6);
    return 0;
}

static void disconnect(void *device)
{
    blade *node = device;
    discard_latest(node);
    if (node->started_here)
        hdeem.stop(&node->bmc);
    hdeem.disconnect(&node->bmc);
    free(node);
}

/* Regulator -1 is the blade itself. */
static void add_sensor(wp_sensors *sensors, blade *node, int regulator)
{
    const char *name = regulator < 0 ? "Energy consumption" : node->bmc.regulator_names[regulator];
    wp_counter *counter = regulator < 0 ? wp_sensors_add(sensors, WP_PART_NODE, "node")
                                        : wp_sensors_add(sensors, WP_PART_DETAIL, "node/%s", name);
    if (!counter)
        return;
    if (regulator >= 0)
        wp_counter_place(counter, "node");
    wp_counter_label(counter, "%s [J]", name);
    counter->read = read_sensor;
    counter->device = node;
    counter->address = (uint64_t)WP_MAX(regulator, 0);
    counter->refresh_ns = WP_POWER_PERIOD_NS;
    counter->period_ns = WP_SLOW_PERIOD_NS;
}

static blade *connect_locally(wp_sensors *sensors)
{
    char version[64] = "";
    hdeem.version(version, sizeof version - 1);
    if (strncmp(version, KNOWN_RELEASE, strlen(KNOWN_RELEASE)) != 0) {
        wp_sensors_explain(
            sensors, "The library is release %s, and only " KNOWN_RELEASE "x is known.", version);
        return NULL;
    }
    blade *node = calloc(1, sizeof *node);
    if (!node)
        return NULL;
    node->bmc.host = node->bmc.user = node->bmc.password = "";
    int status = hdeem.connect(&node->bmc, version);
    if (status == SUCCESS)
        return wp_sensors_keep_open(sensors, disconnect, node) ? node : NULL;
    wp_sensors_explain(sensors, "The blade's controller did not answer (status %#x).", status);
    free(node);
    return NULL;
}

static const wp_vendor_symbol symbols[] = {
    {"__hdeem_version", &hdeem.version},   {"__hdeem_init", &hdeem.connect},
    {"hdeem_check_status", &hdeem.status}, {"hdeem_clear", &hdeem.clear},
    {"hdeem_start", &hdeem.start},         {"hdeem_stop", &hdeem.stop},
    {"hdeem_get_stats", &hdeem.fetch},     {"hdeem_stats_free", &hdeem.discard},
    {"hdeem_close", &hdeem.disconnect},    {NULL}};

static void discover(wp_sensors *sensors)
{
    blade *node = connect_locally(sensors);
    if (node && node->bmc.blade_count < 1)
        wp_sensors_explain(sensors, "The controller shows no sensor for the blade.");
    else
        for (int regulator = -1; node && regulator < node->bmc.regulator_count; regulator++)
            add_sensor(sensors, node, regulator);
}

static const wp_vendor_library library = {symbols,
                                          {"libhdeem.so", "libhdeem.so.2", "libhdeem.so.1"}};

const wp_sensor wp_hdeem_sensor = {"hdeem", "hdeem", "HDEEM", discover, &library};
