/* The metrics of plugins, as text. */
#pragma once

#include "report/summary.h"

#include <stdio.h>

void wp_print_metrics(FILE *stream, const wp_summary *summary);
