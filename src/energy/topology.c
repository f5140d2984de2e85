#include "energy/topology.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/process.h"

#include <ctype.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PACKAGE_FILE "%s/devices/system/cpu/cpu%zu/topology/physical_package_id"

void wp_topology_load(wp_topology *topology, const char *sysfs)
{
    long configured = sysconf(_SC_NPROCESSORS_CONF);
    topology->cpu_count = (size_t)WP_MIN(WP_MAX(configured, 1), WP_MAX_CPUS);
    topology->all = 0;
    for (size_t cpu = 0; cpu < topology->cpu_count; cpu++) {
        int64_t package = 0;
        if (!wp_read_integer(&package, PACKAGE_FILE, sysfs, cpu))
            wp_read_integer(&package, PACKAGE_FILE, "/sys", cpu);
        topology->package_of[cpu] = (uint8_t)(WP_MAX(package, 0) % WP_MAX_PACKAGES);
        topology->all |= wp_package_bit(topology->package_of[cpu]);
    }
}

wp_packages wp_topology_of_cpu(const wp_topology *topology, long cpu)
{
    return cpu >= 0 && (size_t)cpu < topology->cpu_count ? wp_package_bit(topology->package_of[cpu])
                                                         : 0;
}

wp_packages wp_topology_allowed(const wp_topology *topology, pid_t tid)
{
    cpu_set_t cpus[WP_MAX_CPUS / CPU_SETSIZE];
    if (sched_getaffinity(tid, sizeof cpus, cpus) != 0)
        return 0;
    wp_packages packages = 0;
    for (size_t cpu = 0; cpu < topology->cpu_count; cpu++)
        if (CPU_ISSET_S(cpu, sizeof cpus, cpus))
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
