/*
 * Reads the files of one job into a summary, which the caller releases after a failure too. With a
 * `skim`, it leaves out the names of places as well.
 */
#pragma once

#include "analysis/summary.h"

/* Each node's save of that number, or with 0 its latest file. See format/results/saves.h. */
bool wp_load_save(wp_summary *summary, const char *directory, int64_t save, const wp_skim *skim,
                  wp_error *error);

/* The latest files or, where those are of different moments, the last save that all nodes have. */
bool wp_load_job(wp_summary *summary, const char *directory, const wp_skim *skim, wp_error *error);
