/* Turns ledgers into the records of their node's file. */
#pragma once

#include "energy/meter.h"
#include "results/writer.h"
#include "runtime/ledger.h"

/* What is kept for the node as a whole, not for each rank. Start with zeros. */
typedef struct {
    wp_sizes_record sizes[WP_CALL_COUNT][WP_SIZE_BINS];
    bool unmodelled[WP_CALL_COUNT];
    bool overflowed;
} wp_node_totals;

/* Where a meter, which may be NULL, holds the energy of a ledger's first `count` threads. */
typedef struct {
    const wp_meter *meter;
    const size_t *threads;
    size_t count;
} wp_ledger_energy;

/* The time that a ledger has measured so far. */
int64_t wp_ledger_latest_ns(const wp_ledger *ledger);

void wp_write_ledger(wp_writer *writer, wp_segment *segment, wp_node_totals *totals,
                     const wp_ledger_energy *energy);
void wp_write_node_totals(wp_writer *writer, const wp_node_totals *totals);
