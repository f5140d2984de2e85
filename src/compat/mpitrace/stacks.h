/* Time in MPI by the place that calls it. Nothing here takes a lock. */
#pragma once

#include "compat/mpitrace/routines.h"

#include <stdio.h>

/* `level` 1 starts at the MPI call. `depth` is 1 for call sites, or up to WP_STACK_DEPTH. */
enum { WP_STACK_DEPTH = 4 };
void wp_stacks_start(int level, int depth);

void wp_stacks_add(int routine, const wp_event *event);
void wp_stacks_clear(void);
void wp_stacks_print(FILE *stream);
