/* Records wattpath's own trace, if the settings ask for one. */
#pragma once

#include "job/source.h"

extern const wp_source wp_trace_source;
