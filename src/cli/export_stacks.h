/* wattpath export --pprof and --folded */
#pragma once

#include "base/log.h"
#include "output/export/stack_figures.h"

/* The figure that a value of --by names. Refuses any other word. */
wp_stack_figure wp_parse_stack_figure(const char *word);

/* `path` must not exist; "-" is standard output. */
bool wp_export_pprof_file(const char *path, const char *directory, wp_error *error);
bool wp_export_folded_file(const char *path, const char *directory, wp_stack_figure figure,
                           wp_error *error);
