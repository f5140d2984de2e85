/* Adds stacks to the session's tree of frames. */
#pragma once

#include "sampling/collector/unwinder.h"

/* The frame in which a stack ends, for one WP_TIME_*. `root` is a WP_FRAME_*, or negative. */
uint32_t wp_tree_find(wp_session *session, int root, const wp_unwound *stack, int kind);

/* For time that ended at `end_ns`. */
void wp_tree_charge(wp_session *session, uint32_t frame, int64_t time_ns, int64_t end_ns);
