/* Hosts Score-P metric plugins in a job, and hands their samples to the results and the trace. */
#pragma once

#include "runtime/observer.h"

extern const wp_observer wp_metric_plugins_observer;
