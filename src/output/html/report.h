/* The report as one page of less than 10 MB, however large the run. */
#pragma once

#include "analysis/summary.h"

#include <stdio.h>

bool wp_report_html(FILE *stream, wp_summary *summary, const char *directory, wp_error *error);
