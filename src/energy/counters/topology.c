#include "energy/counters/topology.h"

#include "base/clock.h"
#include "base/files.h"
#include "os/process.h"

#include <ctype.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CPU_FILE "%s/devices/system/cpu/cpu%zu/topology/%s"

/* False if the CPU is missing or offline. */
static bool load_cpu(wp_topology *topology, const char *sysfs, size_t cpu)
{
    int64_t package, die = 0;
    if (!wp_read_integer(&package, CPU_FILE, sysfs, cpu, "physical_package_id"))
        return false;
    wp_read_integer(&die, CPU_FILE, sysfs, cpu, "die_id");
    char siblings[16];
    bool shares =
        wp_read_text(siblings, sizeof siblings, CPU_FILE, sysfs, cpu, "thread_siblings_list");
    size_t first_sibling = shares ? strtoul(siblings, NULL, 10) : cpu;
    topology->online[cpu] = true;
    topology->package_of[cpu] = (uint8_t)(WP_MAX(package, 0) % WP_MAX_PACKAGES);
    topology->die_of[cpu] = (uint8_t)WP_MAX(die, 0);
    topology->core_of[cpu] = (uint16_t)WP_MIN(first_sibling, cpu);
    topology->all |= wp_package_bit(topology->package_of[cpu]);
    return true;
}

/* The highest number in a list such as "0-1,12-59", and one more. */
static size_t count_listed_cpus(const char *sysfs)
{
    char list[4096];
    if (!wp_read_text(list, sizeof list, "%s/devices/system/cpu/online", sysfs))
        return 0;
    const char *last = list + strlen(list);
    while (last > list && isdigit((unsigned char)last[-1]))
        last--;
    return strtoul(last, NULL, 10) + 1;
}

static int hexadecimal_after(const char *text, const char *word)
{
    const char *place = strstr(text, word);
    char digits[5] = "";
    if (place)
        strncat(digits, place + strlen(word), 4);
    return *digits ? (int)strtol(digits, NULL, 16) : -1;
}

static wp_processor identify_processor(const char *sysfs)
{
    enum { INTEL = 0, AMD = 2, HYGON = 9 };
    char text[64] = "";
    wp_read_text(text, sizeof text, "%s/devices/system/cpu/modalias", sysfs);
    wp_processor processor = {.family = hexadecimal_after(text, "fam"),
                              .model = hexadecimal_after(text, "mod")};
    int vendor = hexadecimal_after(text, ",ven");
    if (vendor == INTEL)
        processor.vendor = WP_VENDOR_INTEL;
    else if (vendor == AMD || vendor == HYGON)
        processor.vendor = WP_VENDOR_AMD;
    return processor;
}

void wp_topology_load(wp_topology *topology, const char *sysfs)
{
    memset(topology, 0, sizeof *topology);
    topology->processor = identify_processor(sysfs);
    long configured = sysconf(_SC_NPROCESSORS_CONF);
    size_t listed = count_listed_cpus(sysfs);
    size_t least = WP_MAX(listed, (size_t)WP_MAX(configured, 1));
    for (size_t cpu = 0; cpu < WP_MAX_CPUS; cpu++) {
        if (!load_cpu(topology, sysfs, cpu) && cpu >= least)
            break;
        if (!topology->online[cpu] && !listed)
            load_cpu(topology, "/sys", cpu);
        topology->cpu_count = cpu + 1;
    }
    if (!topology->all) {
        topology->all = wp_package_bit(0);
        topology->online[0] = true;
    }
}

wp_packages wp_topology_socket(const wp_topology *topology, int socket)
{
    wp_packages seen = 0;
    for (size_t cpu = 0; cpu < topology->cpu_count; cpu++) {
        wp_packages package = wp_package_bit(topology->package_of[cpu]);
        if (!topology->online[cpu] || (seen & package))
            continue;
        if (__builtin_popcountll(seen) == socket)
            return package;
        seen |= package;
    }
    /* A socket with no CPU online holds no thread, but it must not pass for another. */
    wp_packages unused = ~seen;
    for (int skipped = __builtin_popcountll(seen); skipped < socket; skipped++)
        unused &= unused - 1;
    return unused & -unused;
}

enum { WORD_BITS = 8 * sizeof(unsigned long) };

/* The CPUs that a thread may run on, as the kernel lays them out. */
typedef union {
    cpu_set_t sets[WP_MAX_CPUS / CPU_SETSIZE];
    unsigned long words[WP_MAX_CPUS / WORD_BITS];
} affinity;

/* It skips whole words, as each sample asks this of every thread. WP_MAX_CPUS if there is none. */
static size_t next_cpu(const wp_topology *topology, const affinity *cpus, size_t from)
{
    for (; from < topology->cpu_count; from += WORD_BITS - from % WORD_BITS) {
        unsigned long rest = cpus->words[from / WORD_BITS] >> from % WORD_BITS;
        if (rest)
            return from + (size_t)__builtin_ctzl(rest);
    }
    return WP_MAX_CPUS;
}

int wp_topology_bound_core(const wp_topology *topology, pid_t tid)
{
    affinity cpus;
    if (sched_getaffinity(tid, sizeof cpus, cpus.sets) != 0)
        return -1;
    int core = -1;
    for (size_t cpu = 0; (cpu = next_cpu(topology, &cpus, cpu)) < topology->cpu_count; cpu++) {
        if (core >= 0 && core != topology->core_of[cpu])
            return -1;
        core = topology->core_of[cpu];
    }
    return core;
}

wp_packages wp_topology_of_cpu(const wp_topology *topology, long cpu)
{
    return cpu >= 0 && (size_t)cpu < topology->cpu_count ? wp_package_bit(topology->package_of[cpu])
                                                         : 0;
}

wp_packages wp_topology_allowed(const wp_topology *topology, pid_t tid)
{
    affinity cpus;
    if (sched_getaffinity(tid, sizeof cpus, cpus.sets) != 0)
        return 0;
    wp_packages packages = 0;
    for (size_t cpu = 0; (cpu = next_cpu(topology, &cpus, cpu)) < topology->cpu_count; cpu++)
        packages |= wp_package_bit(topology->package_of[cpu]);
    return packages;
}

static bool is_single(wp_packages packages)
{
    return __builtin_popcountll(packages) == 1;
}

/* Cheapest first: most jobs bind their threads, and only the last way opens a file. */
wp_packages wp_topology_locate(const wp_topology *topology, pid_t pid, pid_t tid)
{
    if (is_single(topology->all))
        return topology->all;
    wp_packages allowed = wp_topology_allowed(topology, tid);
    if (!allowed || is_single(allowed))
        return allowed;
    return wp_topology_of_cpu(topology, wp_thread_last_cpu(pid, tid));
}

void wp_topology_busy_ns(const wp_topology *topology, int64_t busy_ns[WP_MAX_PACKAGES])
{
    memset(busy_ns, 0, WP_MAX_PACKAGES * sizeof *busy_ns);
    FILE *file = fopen("/proc/stat", "re");
    if (!file)
        return;
    int64_t tick_ns = WP_NS_PER_S / sysconf(_SC_CLK_TCK);
    char line[512];
    while (fgets(line, sizeof line, file) && strncmp(line, "cpu", 3) == 0) {
        if (!isdigit((unsigned char)line[3]))
            continue;
        char *rest;
        size_t cpu = strtoul(line + 3, &rest, 10);
        /* The first three columns are user, nice and system time. */
        for (int column = 0; column < 3 && cpu < topology->cpu_count; column++)
            busy_ns[topology->package_of[cpu]] += strtoll(rest, &rest, 10) * tick_ns;
    }
    fclose(file);
}
