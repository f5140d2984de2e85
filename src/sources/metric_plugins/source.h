/* Hosts Score-P metric plugins in a job, and hands their samples to the results and the trace. */
#pragma once

#include "job/source.h"

extern const wp_source wp_metric_plugins_source;
