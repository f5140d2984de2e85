/* Names the places of a run's trace, and tells which of its stretches are on the critical path. */
#pragma once

#include "analysis/summary.h"
#include "format/trace/records.h"

/* For wp_trace_reading.guide. The summary's path must have been walked, or marked. */
typedef struct {
    wp_trace_guide guide;
    wp_summary *summary;
    wp_map files;
} wp_summary_guide;

wp_summary_guide wp_guide_from(wp_summary *summary);

/*
 * Loads one job's results for the same. Where they cannot be read, the trace still can: its places
 * are then named from the program's files alone, and it has no path. Release `summary` afterwards.
 */
wp_summary_guide wp_guide_load(wp_summary *summary, const char *directory);

void wp_guide_release(wp_summary_guide *self);
