#include "energy/sharing/holding.h"

#include "base/clock.h"
#include "base/files.h"
#include "launch/launcher.h"
#include "os/cgroup.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

_Static_assert((int)WP_MAX_WEIGHED_PACKAGES == WP_MAX_PACKAGES, "both count in one word of bits");

static bool has(const wp_cpus *cpus, size_t cpu)
{
    return wp_cpus_next(cpus, cpu, cpu + 1) == cpu;
}

/* SLURM_CPUS_ON_NODE counts those of the step. The job's are a list, such as "72(x2),36". */
static int count_slurm_cpus(void)
{
    int of_step = wp_launch_number("SLURM_CPUS_ON_NODE");
    long least = 0;
    for (const char *at = getenv("SLURM_JOB_CPUS_PER_NODE"); at; at = strchr(at, ',')) {
        long cpus = strtol(at += *at == ',', NULL, 10);
        if (cpus > 0 && cpus <= WP_MAX_CPUS && (!least || cpus < least))
            least = cpus;
    }
    return of_step > 0 ? WP_MAX(of_step, (int)least) : -1;
}

void wp_allocation_find(wp_allocation *allocation, const wp_topology *topology, const char *sysfs)
{
    *allocation = (wp_allocation){.slurm_cpus = count_slurm_cpus()};
    for (size_t cpu = 0; cpu < topology->cpu_count; cpu++)
        if (topology->online[cpu])
            wp_cpus_add(&allocation->cpuset, cpu);
    /* A job that has the whole node holds it, however few CPUs a step is confined to. */
    wp_cpus cpuset;
    if (allocation->slurm_cpus < (int)wp_cpus_count(&allocation->cpuset) &&
        wp_cgroup_cpus(&cpuset, sysfs))
        allocation->cpuset = cpuset;
}

wp_cpus wp_cores_of(const wp_topology *topology, const wp_cpus *cpus)
{
    wp_cpus cores = {0};
    WP_EACH_CPU (cpu, cpus, topology->cpu_count)
        if (topology->online[cpu])
            wp_cpus_add(&cores, topology->core_of[cpu]);
    return cores;
}

wp_cpu_reach wp_reach_of(const wp_topology *topology, const wp_cpus *cpus)
{
    wp_cpus cores = wp_cores_of(topology, cpus);
    wp_cpu_reach reach = {(double)wp_cpus_count(&cores)};
    WP_EACH_CPU (cpu, cpus, topology->cpu_count)
        reach.cpus += topology->online[cpu];
    return reach;
}

static bool is_whole_node(const wp_topology *topology, const wp_cpus *cores)
{
    for (size_t cpu = 0; cpu < topology->cpu_count; cpu++)
        if (topology->online[cpu] && !has(cores, topology->core_of[cpu]))
            return false;
    return true;
}

/* Without a cpuset, Slurm tells only how many CPUs are the job's. Its bindings may tell which. */
static void narrow_to_count(wp_holding *holding, const wp_topology *topology,
                            const wp_allocation *allocation, const wp_cpus *allowed)
{
    wp_cpu_reach node = wp_reach_of(topology, &allocation->cpuset);
    if (allocation->slurm_cpus >= node.cpus)
        return;
    /* No thread is known yet at the first sample. */
    if (wp_reach_of(topology, allowed).cpus < 1)
        allowed = &allocation->cpuset;
    wp_cpu_reach bound = wp_reach_of(topology, allowed);
    /* Where a job runs one thread on each core, Slurm counts cores. */
    double cores = allocation->slurm_cpus * bound.cores / bound.cpus;
    if (bound.cores < cores)
        cores = allocation->slurm_cpus * node.cores / node.cpus;
    if (bound.cores >= cores)
        holding->cores = wp_cores_of(topology, allowed);
    holding->wanted = WP_MAX(holding->wanted, (size_t)ceil(cores));
    holding->quota = WP_MIN((double)holding->wanted / (double)wp_cpus_count(&holding->cores), 1);
}

wp_holding wp_holding_of(const wp_topology *topology, const wp_allocation *allocation,
                         const wp_cpus *allowed, double thread_cores)
{
    /* Ranks in containers of their own can be outside the first one's cpuset. */
    wp_cpus cpus = allocation->cpuset;
    wp_cpus_join(&cpus, allowed);
    wp_holding holding = {wp_cores_of(topology, &cpus), 1, (size_t)WP_MAX(lround(thread_cores), 1),
                          allocation->lacks_load};
    if (allocation->slurm_cpus > 0 && is_whole_node(topology, &holding.cores))
        narrow_to_count(&holding, topology, allocation, allowed);
    return holding;
}

static void keep_load(void *context, size_t cpu, int64_t busy_ns)
{
    ((wp_cpu_loads *)context)->busy_ms[cpu] = (uint32_t)(busy_ns / WP_NS_PER_MS);
}

void wp_cpu_loads_read(wp_cpu_loads *loads, const char *sysfs, int64_t now_ns)
{
    loads->time_ns = now_ns;
    char path[PATH_MAX];
    bool is_beside = wp_path(path, "%s/../proc/stat", sysfs) && access(path, R_OK) == 0;
    wp_visit_busy_cpus_in(is_beside ? path : "/proc/stat", keep_load, loads);
}

size_t wp_holding_loads(const wp_holding *holding, const wp_topology *topology,
                        const wp_cpu_loads *from, const wp_cpu_loads *to, const double *rivals,
                        wp_core_load *cores)
{
    double time_ms = WP_MAX((double)(to->time_ns - from->time_ns) / WP_NS_PER_MS, 1);
    for (size_t cpu = 0; cpu < topology->cpu_count; cpu++)
        cores[cpu] =
            (wp_core_load){topology->package_of[cpu], has(&holding->cores, cpu), 0, rivals[cpu]};
    for (size_t cpu = 0; !holding->lacks_load && cpu < topology->cpu_count; cpu++) {
        int32_t busy_ms = (int32_t)(to->busy_ms[cpu] - from->busy_ms[cpu]);
        cores[topology->core_of[cpu]].busy += WP_MAX(busy_ms, 0) / time_ms;
    }
    size_t count = 0;
    for (size_t cpu = 0; cpu < topology->cpu_count; cpu++)
        if (topology->online[cpu] && topology->core_of[cpu] == cpu)
            cores[count++] = cores[cpu];
    return count;
}

wp_job_load wp_holding_job(const wp_holding *holding, int64_t time_ns, int64_t cpu_ns)
{
    double cores = (double)WP_MAX(wp_cpus_count(&holding->cores), 1);
    return (wp_job_load){wp_seconds((double)time_ns),
                         (double)WP_MAX(cpu_ns, 0) / (double)WP_MAX(time_ns, WP_NS_PER_MS),
                         (double)holding->wanted / cores, holding->quota};
}
