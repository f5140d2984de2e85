/* Puts the time and the energy of the frames, and of the path, on a profile that is laid out. */
#pragma once

#include "analysis/profile/path.h"
#include "analysis/profile/tree.h"

/* False for want of memory. */
bool wp_sum_profile(wp_summary *summary, const wp_layout *layout, const wp_sampled_path *path);

/* Of all threads together, while they wait. */
double wp_waiting_watts(const wp_summary *summary);

/* Removes what has no time, and sorts the functions. The layout is then stale. */
bool wp_prune_profile(wp_profile *profile);
