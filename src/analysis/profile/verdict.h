/* Finds the code that the other threads waited for, who ran it, and what it did. */
#pragma once

#include "analysis/profile/path.h"
#include "analysis/profile/tree.h"

/* Sets the verdict of a profile that is summed, in a run with factors. False for want of memory. */
bool wp_find_verdict(wp_summary *summary, const wp_layout *layout, const wp_sampled_path *path);
