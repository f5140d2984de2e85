/* Turns what the node's meter has seen into samples of power. One thread at a time. */
#pragma once

#include "energy/meter.h"

/* `now_ns` is the time of the meter's last sample. While `paused`, energy passes unrecorded. */
void wp_trace_power_sample(const wp_meter *meter, int64_t now_ns, bool paused);

void wp_trace_power_release(void);
