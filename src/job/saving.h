/* All that a job does with its directory. A centre's may be given up (centre/patience.h). */
#pragma once

#include "base/log.h"
#include "format/results/writer.h"

/* As wp_directory_claim, for this job. The texts of `run` must last. */
bool wp_claim_own_directory(const char *base, const wp_run_record *run, wp_error *error);

/* As wp_directory_is_visible. */
bool wp_sees_own_directory(void);

/*
 * For a node's first rank, without communicating. A failure becomes a note, and rank 0 warns once
 * for each cause. A save with a `number` other than 0 is also kept for a while; see
 * format/results/saves.h.
 */
void wp_save_own_node(const wp_writer *file, bool durably, int64_t number);

/*
 * Collective on the leaders. Each saves its own file if it `sees_directory`; those that cannot go
 * through rank 0. That marks the run as finished, and gives whether all went well.
 */
bool wp_save_all_nodes(const wp_writer *file, bool sees_directory, wp_run_record *run);

/* For any rank of the node. */
void wp_save_own_exit(const wp_writer *file);

/* For a job of one process that is discarded. */
void wp_remove_own_results(bool with_directory);
