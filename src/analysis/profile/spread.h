/* Finds the functions that a caller's excess is spread over, where no one of them has most. */
#pragma once

#include "analysis/parts/profile.h"

/* Leaves `spread` empty if the excess is mostly its own, or one callee's. False for want of memory.
 */
bool wp_find_spread(const wp_profile *profile, const wp_hotspot *caller, wp_spread *spread);
