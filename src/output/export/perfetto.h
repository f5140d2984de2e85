/* A trace in Perfetto's Trace Event format: a process for each rank, and counters for metrics. */
#pragma once

#include "format/trace/reader.h"

#include <stdio.h>

bool wp_export_perfetto(FILE *stream, wp_trace_reading *reading, wp_error *error);
