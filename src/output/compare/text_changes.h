/* The tables of a text that say what has changed in which code. */
#pragma once

#include "output/compare/study.h"

/* False for want of memory. */
bool wp_print_changes(FILE *stream, const wp_study *study, const wp_pair *pair);
