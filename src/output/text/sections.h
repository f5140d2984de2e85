/* The sections of the text report that have a file of their own. */
#pragma once

#include "analysis/summary.h"

#include <stdio.h>

/* From the ladders. */
void wp_print_efficiency(FILE *stream, const wp_summary *summary);
void wp_print_largest_loss(FILE *stream, const wp_summary *summary);

/* Where the time went. */
void wp_print_regions(FILE *stream, const wp_summary *summary);
void wp_print_sites(FILE *stream, const wp_summary *summary);
void wp_print_holders(FILE *stream, const wp_summary *summary);
void wp_print_functions(FILE *stream, const wp_summary *summary);

void wp_print_usage(FILE *stream, const wp_summary *summary);
void wp_print_metrics(FILE *stream, const wp_summary *summary);
