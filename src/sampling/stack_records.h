/* Joins the trees of a node's ranks, and writes them with the ranks' ticks. */
#pragma once

#include "base/array.h"
#include "energy/meter.h"
#include "format/results/writer.h"
#include "sampling/session.h"

/* One rank, with what is known exactly of it. */
typedef struct {
    wp_segment *segment;
    wp_segment *ledger; /* NULL if its ticks are not wanted */
    int64_t useful_ns;
    double useful_j;
    const wp_meter *meter; /* finished; NULL if there are no joules */
} wp_sampled_rank;

/* Start with zeros. */
typedef struct {
    /* These two are in pages of their own, which malloc would not give back after a checkpoint. */
    WP_ARRAY(struct wp_node_frame) frames;
    uint32_t *index; /* a hash table of their numbers */
    size_t index_size;
    WP_ARRAY(wp_module_record) modules;
    WP_ARRAY(struct wp_added_rank) ranks;
    wp_map module_numbers;
    bool is_exhausted;
} wp_node_stacks;

/* After the rank's record. The segments must stay attached until wp_node_stacks_write. */
void wp_node_stacks_add(wp_node_stacks *stacks, wp_writer *writer, const wp_sampled_rank *rank);

/* After all ranks. It releases the rest too. */
void wp_node_stacks_write(wp_node_stacks *stacks, wp_writer *writer);
