/* The section of an unfinished run that says where its ranks stand. */
#pragma once

#include "analysis/summary.h"

#include <stdio.h>

/* Begins with an empty line. Prints nothing for a finished run, or one that has saved nothing. */
void wp_print_standing(FILE *stream, const wp_summary *summary);
