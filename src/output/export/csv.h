/* A trace as a table. docs/trace.md describes its columns. */
#pragma once

#include "analysis/parts/safe_text.h"
#include "format/trace/reader.h"

#include <stdio.h>

/* One field of any table, which a spreadsheet takes for text. False for want of memory. */
bool wp_csv_put_text(FILE *stream, const char *text, wp_text_level level);

/* False for want of memory. */
bool wp_export_csv_row(FILE *stream, const wp_traced *record);

/* A run without a trace prints nothing. */
bool wp_export_csv(FILE *stream, wp_trace_reading *reading, wp_error *error);
