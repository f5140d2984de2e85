/* The instrumented functions that a thread enters and leaves. */
#pragma once

#include "format/trace/values.h"

/*
 * For the calling thread, which may be any. A name is known by its address, so it must stay there
 * unchanged until the job ends. `time_ns` is wp_clock_now_ns(&wp_recorder.clock). Stop markers are
 * not heeded: whoever leaves out an enter leaves out its leave. Without a trace they do nothing.
 */
void wp_trace_enter(wp_trace_role role, const char *name, int64_t time_ns);
void wp_trace_leave(wp_trace_role role, const char *name, int64_t time_ns);
