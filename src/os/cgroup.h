/* The limits that the calling process's control groups, of version 1 or 2, put on its CPUs. */
#pragma once

#include "os/cpus.h"

/* False if no cpuset shows below `sysfs`. */
bool wp_cgroup_cpus(wp_cpus *cpus, const char *sysfs);

typedef struct {
    double cpus;          /* how many CPUs' worth of time it allows; 0 without a quota */
    int64_t throttled_ns; /* for how long it has held threads back so far, summed over CPUs */
} wp_cpu_quota;

/* The tightest quota of the process's group and those above it. */
wp_cpu_quota wp_cgroup_quota(const char *sysfs);
