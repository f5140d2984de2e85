/*
 * What `wattpath run` does once its command has ended: it saves what it has seen, names the places
 * of each job, and prints the summary.
 */
#pragma once

#include "cli/supervision/outside_meter.h"

/* These two are false if the command has no results after all. */
bool wp_conclude_command(const wp_outside_meter *outside, const wp_supervisor *ended,
                         char *const *command);
bool wp_conclude_task(const wp_outside_meter *outside, const wp_supervisor *ended,
                      char *const *command);

/* Only for the jobs that have measured themselves. */
void wp_conclude_jobs(const wp_settings *settings);
