/* Records what holds for all threads of a rank: its named regions, and when its time counts. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Members of wp_trace_hooks. */
void wp_trace_marker(bool on, int64_t clock_ns);
void wp_trace_region(const char *name, bool begins);

/* When the rank's time last began or ceased to count, as wp_clock_now_ns. */
int64_t wp_trace_last_marker_ns(void);
