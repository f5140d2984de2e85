/* The data of the flame graph: as much of the tree of call stacks as a page has room for. */
#pragma once

#include "analysis/summary.h"

#include <jansson.h>

/* JSON's null for a run without stacks. NULL is want of memory. */
json_t *wp_flame_data(const wp_profile *profile);
