#include "energy/sharing/neighbours.h"

#include "base/clock.h"
#include "os/process_tree.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define SHORTEST_PERIOD_NS (200 * WP_NS_PER_MS)

wp_neighbours *wp_neighbours_open(const wp_topology *topology, const char *sysfs, uint64_t run,
                                  uint64_t job)
{
    wp_neighbours *neighbours = calloc(1, sizeof *neighbours);
    size_t cpus = topology->cpu_count + 1;
    if (!neighbours || !(neighbours->rivals = calloc(cpus, sizeof(double))) ||
        !(neighbours->next_rivals = calloc(cpus, sizeof(double))) ||
        !(neighbours->cores = calloc(cpus, sizeof(wp_core_load)))) {
        wp_neighbours_close(neighbours);
        return NULL;
    }
    neighbours->topology = topology;
    neighbours->sysfs = sysfs;
    neighbours->claim = wp_claim_for(sysfs, run, job);
    wp_allocation_find(&neighbours->allocation, topology, sysfs);
    return neighbours;
}

void wp_neighbours_close(wp_neighbours *neighbours)
{
    if (!neighbours)
        return;
    wp_claim_withdraw(&neighbours->claim);
    free(neighbours->parents.items);
    free(neighbours->rivals);
    free(neighbours->next_rivals);
    free(neighbours->cores);
    free(neighbours);
}

static void look_around(wp_neighbours *neighbours, const wp_job_moment *job)
{
    size_t cpus = neighbours->topology->cpu_count;
    wp_cpu_loads_read(&neighbours->next_loads, neighbours->sysfs, job->now_ns);
    wp_holding now = wp_holding_of(neighbours->topology, &neighbours->allocation, job->allowed,
                                   job->thread_cores * (1 + neighbours->siblings));
    if (now.wanted != neighbours->holding.wanted ||
        wp_cpus_compare(&now.cores, &neighbours->holding.cores) != 0)
        wp_claim_publish(&neighbours->claim, &now.cores, now.wanted);
    neighbours->holding = now;
    memset(neighbours->next_rivals, 0, cpus * sizeof(double));
    wp_claim_sum_rivals(&neighbours->claim, neighbours->next_rivals, cpus);
    /* One that came or went within the period counts for all of it. */
    for (size_t cpu = 0; cpu < cpus; cpu++)
        neighbours->rivals[cpu] = fmax(neighbours->rivals[cpu], neighbours->next_rivals[cpu]);
}

static void start_period(wp_neighbours *neighbours, const wp_job_moment *job)
{
    size_t cpus = neighbours->topology->cpu_count;
    neighbours->loads.time_ns = job->now_ns;
    memcpy(neighbours->loads.busy_ms, neighbours->next_loads.busy_ms, cpus * sizeof(uint32_t));
    memcpy(neighbours->rivals, neighbours->next_rivals, cpus * sizeof(double));
    neighbours->cpu_ns = job->cpu_ns;
}

static int64_t descendants_since_last(wp_neighbours *neighbours)
{
    int64_t cpu_ns = 0, before_ns = neighbours->descendants_ns;
    for (size_t i = 0; i < neighbours->parents.count; i++)
        cpu_ns += wp_descendants_cpu_ns(neighbours->parents.items[i]);
    neighbours->descendants_ns = WP_MAX(cpu_ns, before_ns);
    return neighbours->descendants_ns - before_ns;
}

static void weigh(wp_neighbours *neighbours, const wp_job_moment *job)
{
    const wp_holding *holding = &neighbours->holding;
    size_t count = wp_holding_loads(holding, neighbours->topology, &neighbours->loads,
                                    &neighbours->next_loads, neighbours->rivals, neighbours->cores);
    int64_t time_ns = job->now_ns - neighbours->loads.time_ns;
    int64_t cpu_ns = job->cpu_ns - neighbours->cpu_ns;
    wp_job_load load = wp_holding_job(holding, time_ns, cpu_ns);
    /* Finding them costs a file for each thread, and one that is a rival charges itself. */
    if (wp_has_company(neighbours->cores, count, &load) && !wp_has_rivals(neighbours->cores, count))
        load = wp_holding_job(holding, time_ns, cpu_ns + descendants_since_last(neighbours));
    load.threads = job->threads;
    load.siblings = neighbours->siblings;
    wp_weigh(neighbours->cores, count, &load, &neighbours->weights);
}

void wp_neighbours_begin(wp_neighbours *neighbours, const wp_job_moment *job)
{
    look_around(neighbours, job);
    start_period(neighbours, job);
    weigh(neighbours, job);
}

int64_t wp_neighbours_period_ns(int64_t now_ns)
{
    return WP_MIN(WP_MAX(now_ns / 16, SHORTEST_PERIOD_NS), WP_NS_PER_S);
}

void wp_neighbours_weigh(wp_neighbours *neighbours, const wp_job_moment *job)
{
    look_around(neighbours, job);
    if (!neighbours->has_period ||
        job->now_ns - neighbours->loads.time_ns >= SHORTEST_PERIOD_NS / 2)
        weigh(neighbours, job);
    neighbours->has_period = true;
    start_period(neighbours, job);
}
