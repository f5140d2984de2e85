/*
 * Opens a perf event for each of a session's threads, and moves its samples into the session.
 *
 * In a job the threads must see the heads of their rings, so the pump is a thread of the process.
 * The collector cannot map them too: recent kernels charge the user's locked memory for a second
 * mapping, and never give that back. Without a job, the collector is the pump.
 */
#pragma once

#include "sampling/session.h"

typedef struct wp_pump wp_pump;

/* Whether the next would succeed. It is for a process with one thread, and changes nothing. */
bool wp_pump_can_part_descriptors(void);

/* From now on, the calling thread's descriptors are not the program's. Gives 0 or an errno. */
int wp_pump_part_descriptors(void);

/* NULL for want of memory. */
wp_pump *wp_pump_open(wp_segment *segment, wp_session *session);

/* False once the process has replaced its program. */
bool wp_pump_round(wp_pump *pump);

/* A ring that its thread may still look at stays mapped, for that thread to unmap. */
void wp_pump_close(wp_pump *pump);
