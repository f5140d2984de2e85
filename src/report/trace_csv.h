/* A trace as one table; docs/trace.md describes its columns. */
#pragma once

#include "report/trace_records.h"

#include <stdio.h>

/* Errors of the stream are left in it. */
void wp_trace_csv_heading(FILE *stream);

/* Writes one row, or none for a record that has no place in the table. False for want of memory. */
bool wp_trace_csv_row(FILE *stream, const wp_traced *record);
