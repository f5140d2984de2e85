/* Puts a node's file into the job's directory. For the node's first rank. */
#pragma once

#include "format/results/writer.h"

#include <stdbool.h>

/*
 * Without communicating. A failure becomes a note, and rank 0 warns once for each cause. A save
 * with a `number` other than 0 is also kept for a while; see format/results/saves.h.
 */
void wp_save_own_node(const wp_writer *file, bool durably, int64_t number);

/*
 * Collective on the leaders. Each saves its own file if it `sees_directory`; those that cannot go
 * through rank 0. That marks the run as finished, and gives whether all went well.
 */
bool wp_save_all_nodes(const wp_writer *file, bool sees_directory, wp_run_record *run);

/* For a job of one process that is discarded. */
void wp_remove_own_results(bool with_directory);
