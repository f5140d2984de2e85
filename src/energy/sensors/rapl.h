/* What the ways to RAPL share: the processor's identity, and the names of its counters. */
#pragma once

#include "energy/sensors/source.h"

typedef struct {
    enum { WP_VENDOR_UNKNOWN, WP_VENDOR_INTEL, WP_VENDOR_AMD } vendor;
    int family, model;
} wp_processor;

wp_processor wp_processor_identify(const char *sysfs);

typedef enum {
    WP_RAPL_PACKAGE,
    WP_RAPL_DRAM,
    WP_RAPL_CORES,
    WP_RAPL_GRAPHICS,
    WP_RAPL_PLATFORM,
    WP_RAPL_ONE_CORE
} wp_rapl_domain;

/* Whether this is the CPU to read the domain on: the first of its core, die, package or node. */
bool wp_rapl_reads_on(const wp_sensors *sensors, wp_processor processor, wp_rapl_domain domain,
                      size_t cpu);

/* Adds the counter of a domain that is read on `cpu`, named as powercap would name it. */
wp_counter *wp_rapl_add(wp_sensors *sensors, wp_processor processor, wp_rapl_domain domain,
                        size_t cpu);
