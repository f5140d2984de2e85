/* What `wattpath status --json` prints. */
#pragma once

#include "analysis/progress.h"

#include <jansson.h>

/* NULL for want of memory. */
json_t *wp_json_status(const wp_summary *summary, const wp_job_status *status);
