/* The report for programs. docs/report.schema.json describes it. */
#pragma once

#include "analysis/summary.h"

#include <stdio.h>

/* False for want of memory, or if the stream fails. */
bool wp_report_json(FILE *stream, const wp_summary *summary);
