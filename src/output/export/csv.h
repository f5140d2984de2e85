/* A trace as a table. docs/trace.md describes its columns. */
#pragma once

#include "format/trace/reader.h"

#include <stdio.h>

/* False for want of memory. */
bool wp_export_csv_row(FILE *stream, const wp_traced *record);

/* A run without a trace prints nothing. */
bool wp_export_csv(FILE *stream, wp_trace_reading *reading, wp_error *error);
