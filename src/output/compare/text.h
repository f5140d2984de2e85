/* A study as text, in the width of the screen. */
#pragma once

#include "output/compare/study.h"

/* False for want of memory. */
bool wp_study_print(FILE *stream, const wp_study *study);
