/* What a thread is in when its stream is saved. Each of these is a wp_trace_finder. */
#pragma once

#include "sources/trace/stream.h"

/* Its wait in OpenMP, which for an idle worker only the end of the job ends. */
size_t wp_trace_find_wait(const wp_trace_stream *stream, uint8_t *records);

size_t wp_trace_find_call_or_wait(const wp_trace_stream *stream, uint8_t *records);
