/* The work of a node's first rank: it samples energy for all ranks there, and saves their file. */
#pragma once

#include "job/checkpoint.h"
#include "job/source.h"

typedef struct wp_node wp_node;

/* Attaches to the ranks' ledgers and finds the sensors. NULL, and `error`, if it cannot. */
wp_node *wp_node_open(const wp_job *job, const wp_segment_name *ledgers, size_t rank_count,
                      int gpu_listener, wp_error *error);

/* Starts the sampler. */
void wp_node_start(wp_node *node);

/* Takes the last sample. `elapsed_ns` is the longest measured time of any rank of the job. */
void wp_node_stop(wp_node *node, int64_t elapsed_ns);

/* NULL if `node` is, or if it measures no energy. */
wp_meter *wp_node_meter(const wp_node *node);

/* For the thread that takes checkpoints, between wp_node_start and wp_node_stop. */
void wp_node_write_so_far(wp_node *node, wp_writer *writer, const wp_checkpoint *checkpoint);

/* Stops, if it has not yet, and writes the node's records. A rank that still runs is marked so. */
void wp_node_finish(wp_node *node, wp_writer *writer, bool is_abandoned);

void wp_node_close(wp_node *node);
