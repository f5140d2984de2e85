/*
 * Watches who else uses a node, and gives the job's part of each package for one period after
 * another. The kernel books CPU time in ticks of up to 10 ms, so a period is 0.2 s to 1 s.
 */
#pragma once

#include "base/array.h"
#include "energy/sharing/claims.h"
#include "energy/sharing/holding.h"

typedef struct {
    const wp_topology *topology;
    const char *sysfs;
    wp_allocation allocation;
    wp_claim claim;
    wp_holding holding;
    wp_weights weights; /* of the last period; before the first, of an idle node */
    bool has_period;
    WP_ARRAY(pid_t) parents; /* the caller adds those whose descendants' CPU time is the job's */
    int siblings;            /* the caller sets this; see wp_job_load */

    /* The start of the present period. */
    wp_cpu_loads loads;
    int64_t cpu_ns;
    double *rivals; /* by first CPU */

    /* Private. */
    int64_t descendants_ns;
    wp_cpu_loads next_loads;
    double *next_rivals;
    wp_core_load *cores;
} wp_neighbours;

/* The job at the end of a period. */
typedef struct {
    int64_t now_ns, cpu_ns; /* since the start of the first */
    const wp_cpus *allowed;
    double thread_cores;
    const double *threads; /* see wp_job_load */
} wp_job_moment;

/* The first two must outlive it. NULL for want of memory. See wp_claim for `run` and `job`. */
wp_neighbours *wp_neighbours_open(const wp_topology *topology, const char *sysfs, uint64_t run,
                                  uint64_t job);
void wp_neighbours_close(wp_neighbours *neighbours);

void wp_neighbours_begin(wp_neighbours *neighbours, const wp_job_moment *job);

/* How long a period should be, so long after the start. */
int64_t wp_neighbours_period_ns(int64_t now_ns);

/* Ends the period, and sets `weights`. One that is too short to tell keeps those of the last. */
void wp_neighbours_weigh(wp_neighbours *neighbours, const wp_job_moment *job);
