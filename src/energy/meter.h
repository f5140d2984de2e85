/*
 * The energy of one node: reads its counters and attributes their joules to the job's threads. The
 * estimate from CPU time runs alongside, and stands in if no counter of the job's packages moves.
 * One thread at a time may use a meter.
 */
#pragma once

#include "base/settings.h"
#include "energy/gauge.h"
#include "energy/sensor.h"
#include "energy/topology.h"
#include "model/attribution.h"
#include "model/cpu_power.h"

typedef struct {
    size_t process;       /* an index into wp_activity.cpu_ns */
    wp_packages packages; /* where it is now */
    int64_t useful_ns;    /* so far */
} wp_activity_thread;

/* The job at one moment. Threads keep their places; new ones are added at the end. */
typedef struct {
    int64_t now_ns; /* since the first sample */
    const wp_activity_thread *threads;
    size_t thread_count;
    const int64_t *cpu_ns; /* of each process, since the first sample */
} wp_activity;

typedef struct {
    wp_gauge gauge;
    wp_account account;
} wp_metered_counter;

typedef struct {
    int64_t cpu_ns;
    wp_account account;
} wp_metered_process;

typedef struct {
    double useful_j, waiting_j;
} wp_thread_energy;

typedef struct {
    wp_sensors sensors;
    wp_topology topology;
    wp_cpu_power power;
    wp_metered_counter *counters; /* in the order of sensors.counters */
    wp_metered_process *processes;
    size_t process_count;
    WP_ARRAY(wp_thread_energy) threads; /* their energy is filled in by wp_meter_finish */
    wp_packages occupied;
    int64_t now_ns;
    int64_t busy_before_ns[WP_MAX_PACKAGES];
    bool exhausted; /* memory ran out, and the figures are void */

    /* Set by wp_meter_finish. */
    bool measured;
    int64_t others_cpu_ns; /* of other programs, on the job's packages */
} wp_meter;

/* NULL for want of memory. The measurement begins with the first sample. */
wp_meter *wp_meter_open(const wp_settings *settings, size_t process_count);
void wp_meter_sample(wp_meter *meter, const wp_activity *activity);
/* Call once, after the last sample. */
void wp_meter_finish(wp_meter *meter);
void wp_meter_close(wp_meter *meter);

/* Whether the counter belongs to a package that has held a thread of the job. */
bool wp_meter_counts(const wp_meter *meter, const wp_counter *counter);
