/* Sums the sites of a node's threads, and writes those with the most waiting. */
#pragma once

#include "energy/key_meter.h"
#include "format/results/writer.h"
#include "ledger/ledger.h"

/* The segment must last until the sites are written. */
void wp_node_sites_add(wp_map *sites, wp_segment *segment, const wp_rank_energy *energy);

/* Also releases them. */
void wp_write_sites(wp_writer *writer, wp_map *sites);
