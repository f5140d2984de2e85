/* Records wattpath's own trace, if the settings ask for one. */
#pragma once

#include "runtime/observer.h"

extern const wp_observer wp_trace_observer;
