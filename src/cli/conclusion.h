/*
 * What `wattpath run` does once its command has ended: it saves what it has seen, names the places
 * of each job, and prints the summary.
 */
#pragma once

#include "cli/supervision/outside_saver.h"

/* These two withdraw the checkpoints, unless the command has no other results after all. */
void wp_conclude_command(wp_outside_saver *saver);
void wp_conclude_task(wp_outside_saver *saver);

/* Only for the jobs that have measured themselves. */
void wp_conclude_jobs(const wp_settings *settings);
