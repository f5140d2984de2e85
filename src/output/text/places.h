/* The parts of the text report that say where: regions, waiting sites and the critical path. */
#pragma once

#include "analysis/summary.h"

#include <stdio.h>

void wp_print_regions(FILE *stream, const wp_summary *summary);
void wp_print_sites(FILE *stream, const wp_summary *summary);
void wp_print_holders(FILE *stream, const wp_summary *summary);
void wp_print_functions(FILE *stream, const wp_summary *summary);
