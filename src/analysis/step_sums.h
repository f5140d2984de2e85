/* The steps of a script side by side, and as if they were one run. */
#pragma once

#include "analysis/summary.h"

/* To the table of `first`, and to its `all_steps`. A NULL `step` is a damaged one. */
bool wp_add_step(wp_summary *first, int number, const wp_summary *step);

/* The ladders, the path and their flags of all steps; or `summary`, if it has no other. */
static inline const wp_summary *wp_all_steps(const wp_summary *summary)
{
    return summary->steps.rows.count > 1 ? summary->all_steps : summary;
}

/* Whether it is among the `count` that have taken the most node-seconds. */
bool wp_step_is_costly(const wp_step_table *steps, const wp_step_row *step, size_t count);
