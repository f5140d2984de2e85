/* The section "standing" of the JSON report. */
#pragma once

#include "analysis/summary.h"

#include <jansson.h>

/* JSON's null for a finished run, or one that has saved nothing. NULL for want of memory. */
json_t *wp_json_standing(const wp_summary *summary);
