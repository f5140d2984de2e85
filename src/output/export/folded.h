/* Call stacks as lines of "outer;inner count", which tools for flame graphs read. */
#pragma once

#include "output/export/stack_figures.h"

#include <stdio.h>

/* Counts are microseconds or microjoules. False for want of memory. */
bool wp_export_folded(FILE *stream, const wp_profile *profile, wp_stack_figure figure);
