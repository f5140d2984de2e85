/* The text report of a results directory, with each of its steps. */
#pragma once

#include "analysis/summary.h"
#include "settings/settings.h"

#include <stdio.h>

/* `first` is the directory's summary, with its places named. Other steps are read as needed. */
void wp_print_results(FILE *stream, const wp_summary *first, const char *directory,
                      const wp_settings *settings);
