/* Names the places of a run from its programs and libraries. Only the command links this. */
#pragma once

#include "analysis/summary.h"

/*
 * Looks up each place that has no name yet. One whose file is gone, or has been rebuilt since,
 * keeps only its address. Then builds the profile, so call it once. False for want of memory.
 */
bool wp_summary_name_places(wp_summary *summary);

/* The same without the sampled stacks, which take the longest. The profile stays empty. */
bool wp_summary_name_functions(wp_summary *summary);

/* Looks up one place of summary->code. `files`, at first zeros, keeps its file open for the next.
 */
bool wp_summary_name_place(wp_summary *summary, wp_map *files, wp_place *place);
void wp_close_symbol_files(wp_map *files);

/* Stores the names with the results, so that they outlast the files. */
bool wp_summary_save_places(const wp_summary *summary, const char *directory, wp_error *error);
