/* Finds the line of a function that the others waited for, which need not be its busiest. */
#pragma once

#include "analysis/profile/path.h"
#include "analysis/profile/tree.h"

/*
 * Sets the line of the verdict's function that has the largest excess, with all that it calls,
 * or leaves it 0. False for want of memory.
 */
bool wp_find_excess_line(const wp_summary *summary, const wp_layout *layout,
                         const wp_sampled_path *path, wp_verdict *verdict);
