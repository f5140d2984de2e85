/* The CPUs that a job has on its node, and what else has had a claim on them. */
#pragma once

#include "base/array.h"
#include "format/results/record.h"
#include "os/cpus.h"

/* The node as the job began. free(busy_ns.items) releases it. */
typedef struct {
    WP_ARRAY(int64_t) busy_ns; /* of each CPU */
    int64_t throttled_ns;
    int64_t slurm_cpus; /* -1 without Slurm */
} wp_node_cpus;

void wp_node_cpus_begin(wp_node_cpus *before, const char *sysfs);

/* What the job has had of the node since then. */
typedef struct {
    wp_cpus cpus;          /* that any of its threads was bound to */
    int64_t processes_ns;  /* the CPU time of its processes */
    int64_t uncounted_ns;  /* the part of that of threads that do not count */
    double measured_share; /* of the time since */
} wp_cpu_use;

wp_cpus_record wp_node_cpus_record(const wp_node_cpus *before, const char *sysfs,
                                   const wp_cpu_use *use);
