/* The sections of the JSON report that say where: regions, waiting sites and the critical path. */
#pragma once

#include "analysis/summary.h"

#include <jansson.h>

json_t *wp_json_region(const wp_summary *summary, size_t index);
json_t *wp_json_site(const wp_summary *summary, size_t index);
json_t *wp_json_holders(const wp_summary *summary);
json_t *wp_json_function(const wp_summary *summary, size_t index);
