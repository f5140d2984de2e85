/* Sums the waiting sites of a node's threads, and writes their records. */
#pragma once

#include "energy/key_meter.h"
#include "format/results/writer.h"
#include "os/segment.h"

/* Start with zeros. */
typedef struct {
    wp_map sums;
    int64_t longest_chain_ns; /* inside one rank, which is the busiest */
    bool has_unlisted;
} wp_node_sites;

/* Those of one rank, whose ledger must stay mapped until they are written. */
void wp_node_sites_add(wp_node_sites *sites, wp_segment *segment, const wp_rank_energy *energy,
                       int64_t latest_ns);

/* Also releases them. */
void wp_node_sites_write(wp_writer *writer, wp_node_sites *sites);
