/*
 * Records the useful time in which each tick lies (ledger/ticks.h). Which ticks are on the critical
 * path is known only afterwards. A path comes to a thread only as a call, a wait or a task's start
 * ends, so one that runs through a tick runs through all of its stretch.
 */
#pragma once

#include "ledger/ledger.h"

/* As the time stops: the calling thread's tick that has yet to end, which may be its last. */
void wp_trace_open_stretch(void);

/* A member of wp_trace_hooks. */
void wp_trace_stretch(wp_thread *slot, uint64_t reference, int64_t now_ns);
