/* From the sampled stacks of a summary to its profile. */
#pragma once

#include "analysis/summary.h"

/*
 * Call it once, when the summary is finished and its code has what names it can get. It also adds
 * the profile's notes. False for want of memory, which leaves the profile empty.
 */
bool wp_summary_build_profile(wp_summary *summary);

/* Instead of that, for a trace: only marks the ticks on the critical path. */
bool wp_summary_mark_path(wp_summary *summary);
