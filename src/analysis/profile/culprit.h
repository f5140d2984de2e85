/* Chooses the function that the verdict names, and tells whether the samples bear it out. */
#pragma once

#include "analysis/profile/path.h"

/* NULL if no function that could be named has much of the excess. */
const wp_hotspot *wp_choose_culprit(const wp_profile *profile);

/* With fewer on the path, no function is named. */
enum { WP_LEAST_PATH_SAMPLES = 20 };

/* The largest part of an excess that is certain needs less proof than one by itself. */
typedef enum { WP_PROOF_OF_WHOLE, WP_PROOF_OF_PART } wp_proof;

/* Whether its excess is too large to be the chance of sampling. */
bool wp_excess_is_certain(const wp_summary *summary, const wp_sampled_path *path,
                          const wp_hotspot *function, wp_proof proof);
