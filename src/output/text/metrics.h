/* The metrics of plugins, as text. */
#pragma once

#include "analysis/summary.h"

#include <stdio.h>

void wp_print_metrics(FILE *stream, const wp_summary *summary);
