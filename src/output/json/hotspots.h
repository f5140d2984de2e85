/* The sections of the JSON report that come from sampled stacks. */
#pragma once

#include "analysis/summary.h"

#include <jansson.h>

json_t *wp_json_hotspot(const wp_summary *summary, size_t index);
json_t *wp_json_sampling(const wp_summary *summary);
json_t *wp_json_verdict(const wp_summary *summary);
