/* The "MPI stats" of a verbose report: calls counted in OTF-CPT's classes. */
#pragma once

#include "analysis/summary.h"

#include <stdio.h>

void wp_eecpt_print_call_counts(FILE *stream, const wp_summary *summary);
