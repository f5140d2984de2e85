/* The keys of the JSON report on the steps of a script. */
#pragma once

#include "output/json/values.h"

json_t *wp_json_step(const wp_summary *summary, size_t index);
json_t *wp_json_all_steps(const wp_summary *summary);
