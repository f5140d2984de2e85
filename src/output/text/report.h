/* The report for people: as wide as wp_screen_columns(). */
#pragma once

#include "analysis/summary.h"

#include <stdio.h>

/* A failure to write shows in ferror(stream). */
void wp_report_text(FILE *stream, const wp_summary *summary);

/* The total of a script, a line for each of its steps, and the factors of them all. */
void wp_report_steps(FILE *stream, const wp_summary *summary);
