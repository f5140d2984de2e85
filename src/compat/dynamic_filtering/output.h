/* The plugin's report and its filter file. */
#pragma once

#include "compat/dynamic_filtering/state.h"

/* On standard error, in the original's columns. */
void wp_print_filtering_report(const wp_region_total *totals, size_t count);

/* df-filter.list.PID, with the rank appended if a process of another node has taken that name. */
void wp_save_filter_file(const wp_region_total *totals, size_t count, const char *directory,
                         int rank);
