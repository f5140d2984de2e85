/* Sums the sites of a node's threads, and writes those with the most waiting. */
#pragma once

#include "energy/key_meter.h"
#include "format/results/writer.h"
#include "ledger/ledger.h"

/* All zeros is no sites. The segments that it has seen must last until it is written. */
typedef struct {
    wp_map by_place;
} wp_node_sites;

void wp_node_sites_add(wp_node_sites *sites, wp_segment *segment, const wp_rank_energy *energy);

/* Also releases them. */
void wp_write_sites(wp_writer *writer, wp_node_sites *sites);
