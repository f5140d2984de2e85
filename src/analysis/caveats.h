/* What a reader must know before trusting the figures of a run. */
#pragma once

#include "analysis/summary.h"

/* Puts them in front of the notes that the run itself left. False for want of memory. */
bool wp_add_caveats(wp_summary *summary);
