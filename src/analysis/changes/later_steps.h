/* The steps of a script after its first, one at a time. */
#pragma once

#include "analysis/summary.h"

/* False for want of memory. */
typedef bool wp_step_visitor(void *context, wp_summary *step);

/* `first` is what wp_summary_load gave for the directory. Damaged steps are skipped. */
bool wp_visit_later_steps(const wp_summary *first, const char *directory, wp_step_visitor *visit,
                          void *context, wp_error *error);
