/*
 * The joules of one rank's regions. After each sample, a region gets its part of what each thread
 * was given in that interval, by the time that the thread spent in each state inside the region.
 */
#pragma once

#include "base/array.h"
#include "energy/meter.h"
#include "format/results/writer.h"
#include "ledger/ledger.h"

/* One thread so far, in the whole run or in one region. */
typedef struct {
    int64_t useful_ns;
    wp_thread_energy energy;
} wp_thread_account;

typedef struct {
    int64_t elapsed_ns;
    WP_ARRAY(wp_thread_account) threads;
} wp_span_account;

/* The rank as it was when one source of energy last moved. */
typedef struct {
    wp_span_account run;
    WP_ARRAY(wp_span_account) regions; /* in the ledger's order */
    size_t node_threads;
    double node_j;
} wp_source_account;

/* Start with zeros. Which of the two sources holds is known only at the end. */
typedef struct {
    wp_source_account sensed, estimated;
    bool exhausted;
} wp_region_meter;

/* Where a meter, which may be NULL, holds the energy of a ledger's first `count` threads. */
typedef struct {
    const wp_meter *meter;
    const size_t *threads;
    size_t count;
    wp_region_meter *regions;
    struct wp_function_meter *functions;
} wp_ledger_energy;

/* After each wp_meter_sample. */
void wp_region_meter_sample(wp_segment *segment, const wp_ledger_energy *energy);

/* After the records of the rank's threads, of which there are `thread_count`. */
void wp_write_regions(wp_writer *writer, wp_segment *segment, size_t thread_count,
                      const wp_ledger_energy *energy);

void wp_region_meter_release(wp_region_meter *meter);
