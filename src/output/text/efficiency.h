/* The sections of the text report that come from the ladders. */
#pragma once

#include "analysis/summary.h"

#include <stdio.h>

void wp_print_efficiency(FILE *stream, const wp_summary *summary);
void wp_print_largest_loss(FILE *stream, const wp_summary *summary);
