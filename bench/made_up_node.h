/*
 * A node of any size for the meters of its first rank. It has two packages, and a rank of one
 * thread bound to each core; each rank is in one region throughout. Time passes only when it is
 * told to. Link with --wrap=wp_sensors_discover, which puts these sensors in the place of the
 * host's.
 */
#pragma once

#include "format/results/meter_records.h"
#include "sources/regions/region_ledger.h"
#include "sources/regions/regions.h"

#include <stdlib.h>

enum { PACKAGES = 2, SEGMENT_BYTES = 1 << 16 };

typedef struct {
    wp_segment *segment;
    size_t thread;
    wp_key_meter regions;
} made_up_rank;

static struct {
    size_t cores, started;
    bool has_core_counters;
    int64_t seconds, *cpu_ns;
    wp_meter *meter;
    wp_activity_thread *threads;
    made_up_rank *ranks;
} node;

static inline double core_watts(size_t core)
{
    return (double)(1 + core % 3);
}

static inline double package_watts(void)
{
    return 4.0 * (double)node.cores / PACKAGES;
}

static inline wp_packages package_of(size_t core)
{
    return wp_package_bit((int)(core % PACKAGES));
}

static inline void *must_have(void *memory)
{
    if (!memory)
        abort();
    return memory;
}

static inline int read_counter(const wp_counter *counter, int64_t *reading_uj)
{
    *reading_uj = (int64_t)(counter->scale * 1e6) * node.seconds;
    return 0;
}

static inline void add_counter(wp_sensors *sensors, bool is_core, size_t core)
{
    *(wp_counter *)must_have(WP_ARRAY_ADD(sensors->counters)) = (wp_counter){
        .part = is_core ? WP_PART_CORE : WP_PART_PACKAGE,
        .role = is_core ? WP_ROLE_CORE : WP_ROLE_PACKAGE,
        .packages = package_of(core),
        .cpu = (int)core,
        .period_ns = 1,
        .read = read_counter,
        .scale = is_core ? core_watts(core) : package_watts(),
    };
}

void discover(wp_sensors *sensors, const char *sysfs,
              const char *choice) __asm__("__wrap_wp_sensors_discover");

void discover(wp_sensors *sensors, const char *sysfs, const char *choice)
{
    (void)sysfs, (void)choice;
    sensors->topology.cpu_count = node.cores;
    for (size_t core = 0; node.has_core_counters && core < node.cores; core++)
        add_counter(sensors, true, core);
    for (size_t package = 0; package < PACKAGES; package++)
        add_counter(sensors, false, package);
}

static inline void open_rank(size_t index)
{
    wp_segment *segment = must_have(wp_segment_create(SEGMENT_BYTES, false));
    wp_segment_allocate(segment, sizeof(wp_ledger));
    wp_region_open(segment, must_have(wp_region_add(segment, "all")), NULL, 0);
    node.ranks[index] = (made_up_rank){segment, index};
    node.threads[index] = (wp_activity_thread){
        .process = index, .packages = package_of(index), .is_bound = true, .core = (int)index};
}

static inline void open_node(size_t cores, bool has_core_counters)
{
    node = (__typeof__(node)){cores, cores, has_core_counters};
    node.cpu_ns = must_have(calloc(cores, sizeof *node.cpu_ns));
    node.threads = must_have(calloc(cores, sizeof *node.threads));
    node.ranks = must_have(calloc(cores, sizeof *node.ranks));
    node.meter = must_have(wp_meter_open(&(wp_settings){.idle_watts = 2, .busy_watts = 6}, cores));
    for (size_t i = 0; i < cores; i++)
        open_rank(i);
}

/* Samples the ranks that have started. Then a second passes, of which a quarter is useful. */
static inline void sample_node(void)
{
    wp_meter_sample(node.meter, &(wp_activity){node.seconds * WP_NS_PER_S, node.threads,
                                               node.started, node.cpu_ns});
    for (size_t i = 0; i < node.started; i++) {
        made_up_rank *rank = &node.ranks[i];
        wp_regions_source.sample_rank(
            &(wp_rank_view){rank->segment, {node.meter, &rank->thread, 1}, &rank->regions});
        wp_stopwatch *measured = &wp_ledger_in(rank->segment)->measured;
        wp_stopwatch_start(measured, 0);
        wp_stopwatch_stop(measured, WP_NS_PER_S);
        node.threads[i].useful_ns += WP_NS_PER_S / 4;
    }
    node.seconds++;
}

/* What a checkpoint does with the meters. */
static inline void save_node(void)
{
    wp_meter *copy = must_have(wp_meter_finish_copy(node.meter));
    wp_writer writer;
    wp_writer_begin(&writer, 1);
    wp_write_energy(&writer, copy);
    for (size_t i = 0; i < node.started; i++) {
        made_up_rank *rank = &node.ranks[i];
        wp_write_thread(&writer, 0, copy, i);
        wp_regions_source.save_rank(
            &(wp_rank_view){rank->segment, {copy, &rank->thread, 1}, &rank->regions},
            &(wp_save){&writer, .thread_count = 1});
    }
    wp_writer_finish(&writer);
    free(writer.data);
    wp_meter_free_copy(copy);
}

static inline void close_node(void)
{
    for (size_t i = 0; i < node.cores; i++) {
        wp_key_meter_release(&node.ranks[i].regions);
        wp_segment_detach(node.ranks[i].segment);
    }
    wp_meter_close(node.meter);
    free(node.ranks);
    free(node.threads);
    free(node.cpu_ns);
}
