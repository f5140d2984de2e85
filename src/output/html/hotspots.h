/* The rows of the page's table of sampled functions. */
#pragma once

#include "analysis/summary.h"

#include <jansson.h>

/* {items, count}, as for the page's other lists. NULL is want of memory. */
json_t *wp_hotspot_rows(const wp_summary *summary);
