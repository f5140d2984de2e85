/* What the sensors of RAPL share: where its counters are read, and their names. */
#pragma once

#include "energy/counters/sensor.h"

typedef enum {
    WP_RAPL_PACKAGE,
    WP_RAPL_DRAM,
    WP_RAPL_CORES,
    WP_RAPL_GRAPHICS,
    WP_RAPL_PLATFORM,
    WP_RAPL_ONE_CORE
} wp_rapl_domain;

/* Whether this is the CPU to read the domain on: the first of its core, die, package or node. */
bool wp_rapl_reads_on(const wp_sensors *sensors, wp_rapl_domain domain, size_t cpu);

/* Adds the counter of a domain that is read on `cpu`, named as powercap would name it. */
wp_counter *wp_rapl_add(wp_sensors *sensors, wp_rapl_domain domain, size_t cpu);

/* Whether the kernel has probed the processor's RAPL and found no package, as in many guests. */
bool wp_rapl_lacks_packages(const char *sysfs);
