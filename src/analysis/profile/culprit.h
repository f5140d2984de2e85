/* Chooses the function that the verdict names, and tells whether the samples bear it out. */
#pragma once

#include "analysis/profile/path.h"

/* NULL if no function that could be named has much of the excess. */
const wp_hotspot *wp_choose_culprit(const wp_profile *profile);

/* With fewer on the path, no function is named. */
enum { WP_LEAST_PATH_SAMPLES = 20 };

/* Whether its excess is too large to be the chance of sampling. */
bool wp_excess_is_certain(const wp_summary *summary, const wp_sampled_path *path,
                          const wp_hotspot *function);
