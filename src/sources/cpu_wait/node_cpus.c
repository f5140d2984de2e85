#include "sources/cpu_wait/node_cpus.h"

#include "base/files.h"
#include "launch/launcher.h"
#include "os/cgroup.h"

#include <math.h>
#include <unistd.h>

static void keep_busy(void *context, size_t cpu, int64_t busy_ns)
{
    wp_node_cpus *before = context;
    while (before->busy_ns.count <= cpu)
        if (!WP_ARRAY_ADD(before->busy_ns))
            return;
    before->busy_ns.items[cpu] = busy_ns;
}

void wp_node_cpus_begin(wp_node_cpus *before, const char *sysfs)
{
    wp_visit_busy_cpus(keep_busy, before);
    before->throttled_ns = wp_cgroup_quota(sysfs).throttled_ns;
    before->slurm_cpus = wp_launch_number("SLURM_CPUS_ON_NODE");
}

typedef struct {
    const wp_node_cpus *before;
    const wp_cpus *cpus;
    int64_t busy_ns;
} busy_sum;

static void add_busy(void *context, size_t cpu, int64_t busy_ns)
{
    busy_sum *sum = context;
    if (cpu < sum->before->busy_ns.count && wp_cpus_next(sum->cpus, cpu, cpu + 1) == cpu)
        sum->busy_ns += busy_ns - sum->before->busy_ns.items[cpu];
}

static int64_t count_online(const char *sysfs)
{
    char list[4096];
    wp_cpus online;
    return wp_read_text(list, sizeof list, "%s/devices/system/cpu/online", sysfs) &&
                   wp_cpus_parse(&online, list)
               ? (int64_t)wp_cpus_count(&online)
               : sysconf(_SC_NPROCESSORS_ONLN);
}

/* A cpuset of the whole node is nobody's allocation, nor is one that other ranks are outside. */
static int64_t count_allocated(const wp_node_cpus *before, const char *sysfs, const wp_cpus *used,
                               int64_t online)
{
    wp_cpus cpuset;
    if (wp_cgroup_cpus(&cpuset, sysfs) && wp_cpus_within(used, &cpuset) &&
        (int64_t)wp_cpus_count(&cpuset) < online)
        return (int64_t)wp_cpus_count(&cpuset);
    return WP_MAX(before->slurm_cpus, 0);
}

/* These loads are taken to be the same inside the markers as outside. */
static int64_t while_measured(const wp_cpu_use *use, int64_t time_ns)
{
    return llround((double)WP_MAX(time_ns, 0) * use->measured_share);
}

wp_cpus_record wp_node_cpus_record(const wp_node_cpus *before, const char *sysfs,
                                   const wp_cpu_use *use)
{
    busy_sum all = {before, &use->cpus};
    wp_visit_busy_cpus(add_busy, &all);
    wp_cpu_quota quota = wp_cgroup_quota(sysfs);
    int64_t online = count_online(sysfs);
    return (wp_cpus_record){
        .online = online,
        .allowed = (int64_t)wp_cpus_count(&use->cpus),
        .others_ns = while_measured(use, all.busy_ns - use->processes_ns),
        .uncounted_ns = while_measured(use, use->uncounted_ns),
        .throttled_ns = while_measured(use, quota.throttled_ns - before->throttled_ns),
        .quota_millicpus = llround(quota.cpus * 1e3),
        .allocated = count_allocated(before, sysfs, &use->cpus, online),
    };
}
