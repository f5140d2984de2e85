/*
 * Saves a node's file while the job runs: on a schedule, and when any rank of the node asks. One
 * thread of the node's first rank does the work, and calls no MPI.
 */
#pragma once

#include "base/clock.h"
#include "format/results/schedule.h"
#include "job/group.h"

/*
 * Collective on `node`. `save` is called on its first rank, unless it is NULL there. An interval of
 * 0 has no schedule.
 */
void wp_checkpoints_start(const wp_group *node, int64_t interval_ns,
                          void (*save)(const wp_checkpoint *));

#define WP_CHECKPOINT_PATIENCE_NS (2 * WP_NS_PER_S)

/* Returns when the node is saved, or after that time. Safe in a signal handler. */
void wp_checkpoint_now(int64_t patience_ns);

/* For a process that is about to die: if it is the first rank, nobody waits for it again. */
void wp_checkpoint_last(void);

/* After this, `save` is not called. */
void wp_checkpoints_stop(void);
