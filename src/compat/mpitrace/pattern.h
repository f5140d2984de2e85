/* Who sends how much to whom, in mpitrace's two formats. Nothing here takes a lock. */
#pragma once

#include "compat/mpitrace/routines.h"

/* Collective. False on all ranks if one has no memory for it. */
bool wp_pattern_start(const wp_job *job);

void wp_pattern_add(int routine, const wp_event *event);
void wp_pattern_add_message(const wp_event_peer *to);
void wp_pattern_clear(void);

/* Collective. Rank 0 writes the matrix, and those that have a profile write their own rows. */
void wp_pattern_finish(const wp_job *job, bool has_profile);
