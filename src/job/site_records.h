/* Sums the sites of a node's threads, and writes those with the most waiting. */
#pragma once

#include "format/results/writer.h"
#include "ledger/ledger.h"

/* All zeros is no sites. The segments that it has seen must last until it is written. */
typedef struct {
    wp_map by_place;
} wp_node_sites;

/* `waiting_watts` is the thread's mean power while it was not useful. */
void wp_node_sites_add(wp_node_sites *sites, wp_segment *segment, const wp_thread *thread,
                       double waiting_watts);

/* Also releases them. */
void wp_write_sites(wp_writer *writer, wp_node_sites *sites);
