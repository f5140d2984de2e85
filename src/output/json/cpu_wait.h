/* The sections of the JSON report on waiting for a CPU. */
#pragma once

#include "analysis/summary.h"

#include <jansson.h>

json_t *wp_json_cpu_wait(const wp_summary *summary);
json_t *wp_json_shared_cpus(const wp_summary *summary, size_t index);
json_t *wp_json_node_cpus(const wp_node_summary *node);
