/* A trace, reduced to what a page can hold. */
#pragma once

#include "analysis/summary.h"

#include <jansson.h>

/* JSON's null if the run has no trace. NULL, and `error`, if it cannot be read. Adds notes. */
json_t *wp_timeline_data(wp_summary *summary, const char *directory, wp_error *error);
