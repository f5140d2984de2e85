/* How wide the command's text may be. Nothing that runs inside a measured job calls this. */
#pragma once

#include <stdio.h>

enum { WP_LEAST_COLUMNS = 60, WP_MOST_COLUMNS = 200 };

/*
 * Makes wp_screen_columns() suit the stream, and returns that width. It is COLUMNS or else the
 * terminal's own for a terminal with a size, and COLUMNS for a standard output that is piped.
 * Anything else is a file or a log, and has WP_SCREEN_COLUMNS.
 */
int wp_fit_screen_to(FILE *stream);
