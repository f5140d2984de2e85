/* A trace as a table. docs/trace.md describes its columns. */
#pragma once

#include "analysis/parts/safe_text.h"
#include "base/map.h"
#include "format/trace/reader.h"

#include <stdio.h>

/* One field of any table, which a spreadsheet takes for text. False for want of memory. */
bool wp_csv_put_text(FILE *stream, const char *text, wp_text_level level);

/* Set the first two members, and zero the rest. */
typedef struct {
    FILE *stream;
    bool path_is_estimated, has_heading;
    wp_map places;
} wp_csv_table;

/* False for want of memory. */
bool wp_csv_add_row(wp_csv_table *table, const wp_traced *record);
void wp_csv_release(wp_csv_table *table);

/* A run without a trace prints nothing. */
bool wp_export_csv(FILE *stream, wp_trace_reading *reading, wp_error *error);
