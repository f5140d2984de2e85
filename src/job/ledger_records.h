/* Turns ledgers into the records of their node's file. */
#pragma once

#include "job/function_meter.h"
#include "job/site_records.h"
#include "ledger/overhead.h"
#include "sources/regions/region_meter.h"

/* What is kept for the node as a whole, not for each rank. Start with zeros. */
typedef struct {
    wp_sizes_record sizes[WP_CALL_COUNT][WP_SIZE_BINS];
    bool unmodelled[WP_CALL_COUNT];
    bool overflowed;
    wp_node_sites sites;
    wp_node_functions functions;
    wp_chain longest;
    wp_overhead overhead;
} wp_node_totals;

void wp_write_ledger(wp_writer *writer, wp_segment *segment, wp_node_totals *totals,
                     const wp_ledger_energy *energy);
/* Also releases what the totals hold. */
void wp_write_node_totals(wp_writer *writer, wp_node_totals *totals);
