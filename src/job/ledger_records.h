/* Turns ledgers into the records of their node's file. */
#pragma once

#include "job/site_records.h"
#include "ledger/overhead.h"

/* What is kept for the node as a whole, not for each rank. Start with zeros. */
typedef struct {
    bool overflowed;
    wp_node_sites sites;
    wp_chain longest;
    wp_overhead overhead;
} wp_node_totals;

/* Returns the number of the rank's threads. */
size_t wp_write_ledger(wp_writer *writer, wp_segment *segment, wp_node_totals *totals,
                       const wp_rank_energy *energy);
/* Also releases what the totals hold. */
void wp_write_node_totals(wp_writer *writer, wp_node_totals *totals);
