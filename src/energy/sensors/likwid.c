/* RAPL through LIKWID, whose daemon opens it to users on many clusters. */
#include "energy/counters/rapl.h"

#include <math.h>
#include <string.h>

/* Every release has these; those after them are newer, and none is a package or its memory. */
enum { DOMAIN_COUNT = 4, MOST_RECORDS = 256 };

/* Its fields differ between releases, so only LIKWID looks inside. */
typedef struct {
    uint64_t space[8];
} power_record;

static struct {
    int (*find_topology)(void), (*connect)(void), (*add_cpu)(int cpu), (*find_power)(int cpu);
    int (*start)(power_record *, int cpu, int domain), (*stop)(power_record *, int cpu, int domain);
    double (*joules)(const power_record *), (*unit)(int domain);
    void (*disconnect)(void);
    const char **domain_names;
} likwid;

/* The numbers differ between Intel and AMD, and the names are right once power_init has run. */
static int domain_named(const char *name)
{
    for (int domain = 0; domain < DOMAIN_COUNT; domain++)
        if (likwid.domain_names[domain] && strcmp(likwid.domain_names[domain], name) == 0)
            return domain;
    return -1;
}

static double range_joules(int domain)
{
    return ldexp(likwid.unit(domain), 32);
}

/* The energy since one start is a running total, which wraps with the 32 bits of the register. */
static int read_domain(const wp_counter *counter, int64_t *energy_uj)
{
    int domain = (int)counter->address;
    if (likwid.stop(counter->device, counter->cpu, domain) != 0)
        return EIO;
    *energy_uj = llround(fmod(likwid.joules(counter->device), range_joules(domain)) * 1e6);
    return 0;
}

/* Gives 0, or why LIKWID has no such counter. */
static int add_counter(wp_sensors *sensors, wp_rapl_domain kind, int cpu)
{
    static power_record records[MOST_RECORDS];
    static bool has_power;
    if (sensors->counters.count == MOST_RECORDS || likwid.add_cpu(cpu) < 0)
        return EACCES;
    has_power = has_power || likwid.find_power(cpu) > 0;
    power_record *record = &records[sensors->counters.count];
    int domain = domain_named(kind == WP_RAPL_DRAM ? "DRAM" : "PKG");
    if (!has_power || domain < 0 || likwid.start(record, cpu, domain) != 0)
        return ENOTSUP;
    if (!(range_joules(domain) > 0) || likwid.stop(record, cpu, domain) != 0)
        return EIO;
    wp_counter *counter = wp_rapl_add(sensors, kind, (size_t)cpu);
    if (counter) {
        counter->read = read_domain;
        counter->device = record;
        counter->address = (uint64_t)domain;
        counter->range_uj = llround(range_joules(domain) * 1e6);
        /* Each reading passes through two other processes. */
        counter->period_ns = WP_POWER_PERIOD_NS;
    }
    return 0;
}

static int add_counters(wp_sensors *sensors)
{
    int cause = 0;
    for (size_t cpu = 0; cpu < sensors->topology.cpu_count && !cause; cpu++)
        if (wp_rapl_reads_on(sensors, WP_RAPL_PACKAGE, cpu) &&
            !(cause = add_counter(sensors, WP_RAPL_PACKAGE, (int)cpu)))
            add_counter(sensors, WP_RAPL_DRAM, (int)cpu);
    return cause;
}

static void disconnect(void *unused)
{
    (void)unused;
    likwid.disconnect();
}

static const wp_vendor_symbol symbols[] = {{"topology_init", &likwid.find_topology},
                                           {"HPMinit", &likwid.connect},
                                           {"HPMaddThread", &likwid.add_cpu},
                                           {"HPMfinalize", &likwid.disconnect},
                                           {"power_init", &likwid.find_power},
                                           {"power_start", &likwid.start},
                                           {"power_stop", &likwid.stop},
                                           {"power_printEnergy", &likwid.joules},
                                           {"power_getEnergyUnit", &likwid.unit},
                                           {"power_names", &likwid.domain_names},
                                           {NULL}};

static const wp_vendor_library library = {
    symbols,
    {"liblikwid.so", "liblikwid.so.5", "liblikwid.so.4"},
    .advice = "LIKWID cannot reach the registers. 'likwid-powermeter' may say why; its access "
              "daemon has to be setuid root."};

static void discover(wp_sensors *sensors)
{
    bool connected = likwid.find_topology() == 0 && likwid.connect() == 0 &&
                     wp_sensors_keep_open(sensors, disconnect, NULL);
    int cause = connected ? add_counters(sensors) : EACCES;
    if (cause == ENOTSUP)
        wp_sensors_explain(sensors, "LIKWID finds no RAPL: it does not know this processor, or was "
                                    "built for perf_event.");
    else if (cause) /* It may either fail or call exit for this. */
        wp_sensors_explain(sensors, "%s", library.advice);
}

const wp_sensor wp_likwid_sensor = {"likwid", "rapl",   "RAPL (LIKWID)",
                                    discover, &library, .fallback_for = WP_PART_PACKAGE};
