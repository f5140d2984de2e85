#include "model/apportion.h"

#include "base/compiler.h"

#define BUSY_WEIGHT 2.0

typedef struct {
    double busy, busy_cores; /* of all its cores; the second counts a core's threads once */
    double allocated_busy;
} package_load;

static double allocated_busy(const wp_core_load *cores, size_t count)
{
    double busy = 0;
    for (size_t i = 0; i < count; i++)
        busy += cores[i].is_allocated ? cores[i].busy : 0;
    return busy;
}

bool wp_has_company(const wp_core_load *cores, size_t count, const wp_job_load *job)
{
    /* The last allows for the launcher's start, and for the kernel's booking in ticks. */
    const double daemons_cpus = 0.4, daemons_share = 0.05, slack_seconds = 0.05;
    double others = allocated_busy(cores, count) - job->busy;
    return (others - WP_MAX(daemons_cpus, daemons_share * job->busy)) * job->seconds >
           slack_seconds;
}

bool wp_has_rivals(const wp_core_load *cores, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (cores[i].is_allocated && cores[i].rivals > 0)
            return true;
    return false;
}

/* What the job can have had of a package's CPU time. */
static double room_on(const package_load *package, const wp_job_load *job, int number)
{
    return job->threads ? WP_MIN(package->allocated_busy, job->threads[number])
                        : package->allocated_busy;
}

/* The kernel does not tell on which package a process had its time, so the threads' places do. */
static void weigh_cpu_time(const package_load *packages, const wp_job_load *job, double own_busy,
                           wp_weights *weights)
{
    double room = 0, rest = 0;
    for (int i = 0; i < WP_MAX_WEIGHED_PACKAGES; i++) {
        room += room_on(&packages[i], job, i);
        rest += packages[i].allocated_busy - room_on(&packages[i], job, i);
    }
    double of_room = room > 0 ? WP_MIN(own_busy / room, 1) : 0;
    double of_rest = rest > 0 ? WP_MIN(WP_MAX(own_busy - room, 0) / rest, 1) : 0;
    for (int i = 0; i < WP_MAX_WEIGHED_PACKAGES; i++) {
        const package_load *package = &packages[i];
        double own_room = room_on(package, job, i);
        double own = of_room * own_room + of_rest * (package->allocated_busy - own_room);
        weights->all[i] += BUSY_WEIGHT * package->busy_cores;
        if (package->busy > 0)
            weights->own[i] += BUSY_WEIGHT * package->busy_cores * own / package->busy;
    }
}

void wp_weigh(const wp_core_load *cores, size_t count, const wp_job_load *job, wp_weights *weights)
{
    package_load packages[WP_MAX_WEIGHED_PACKAGES] = {0};
    double allocated = 0;
    bool is_shared = job->siblings || job->quota < 1 || wp_has_rivals(cores, count) ||
                     wp_has_company(cores, count, job);
    for (const wp_core_load *core = cores; core < cores + count; core++) {
        package_load *package = &packages[core->package];
        package->busy += core->busy;
        package->busy_cores += WP_MIN(core->busy, 1);
        package->allocated_busy += core->is_allocated ? core->busy : 0;
        allocated += core->is_allocated;
    }
    double busy = allocated_busy(cores, count);
    double own_busy = is_shared ? WP_MIN(job->busy, busy) : busy;
    /* A job that nobody measures holds at least the cores that it keeps busy. */
    double siblings_busy = job->siblings * WP_MAX(own_busy, 1);
    double unmeasured = WP_MAX(busy - own_busy - siblings_busy, 0) / WP_MAX(allocated, 1);
    *weights = (wp_weights){0};
    for (const wp_core_load *core = cores; core < cores + count; core++) {
        double held = job->density / (job->density + WP_MAX(core->rivals, unmeasured));
        held = core->is_allocated ? WP_MIN(held, job->quota) / (1 + job->siblings) : 0;
        weights->all[core->package] += 1;
        weights->own[core->package] += held;
        weights->held_cores += held;
    }
    weigh_cpu_time(packages, job, own_busy, weights);
}

double wp_weights_part(const wp_weights *weights, uint64_t packages)
{
    double own = 0, all = 0;
    for (int i = 0; i < WP_MAX_WEIGHED_PACKAGES; i++)
        if (packages >> i & 1) {
            own += weights->own[i];
            all += weights->all[i];
        }
    return all > 0 ? WP_MIN(own / all, 1) : 0;
}
