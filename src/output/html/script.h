/* What the page says of a script with several steps, and of how a job has ended. */
#pragma once

#include "analysis/summary.h"

#include <jansson.h>

/* The most thread-seconds lost; if no step's losses are known, the most node-seconds used. */
int wp_step_that_lost_most(const wp_step_table *steps);

/* That step alone, with its places named. Release it after a failure too. */
bool wp_load_step(wp_summary *step, const char *directory, int number, wp_error *error);

/* Whether the job has finished, is running, or was cut short. */
json_t *wp_ending_data(const wp_summary *summary);

/* All steps together. `shown` is the one of that `number`. NULL is want of memory. */
json_t *wp_script_data(const wp_summary *script, const char *directory, const wp_summary *shown,
                       int number);
