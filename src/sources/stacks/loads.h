/* Tells the collector which library lay where, and when. */
#pragma once

#include "sampling/session.h"

/* At the start, and whenever a library may have come or gone. It takes the loader's lock. */
void wp_loads_update(wp_segment *segment, wp_session *session);
