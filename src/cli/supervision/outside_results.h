/* Puts what the supervisor has seen of a command into results. */
#pragma once

#include "cli/supervision/outside_meter.h"
#include "format/results/owner.h"

/* `record` points into the rest, which must not move. */
typedef struct {
    wp_run_record record;
    char line[WP_TEXT_LIMIT];
    wp_run_owner owner;
} wp_outside_run;

void wp_outside_describe(wp_outside_run *run, const wp_outside_meter *outside,
                         char *const *command);

/* The file of a command that still runs. `meter` has finished, or is NULL. */
void wp_outside_write_so_far(wp_writer *writer, const wp_outside_meter *outside,
                             const wp_meter *meter, const wp_saved_record *saved);

/* The first is for a command that has no results of its own, and the second for one that has. */
bool wp_outside_save(const wp_outside_meter *outside, const wp_supervisor *ended,
                     char *const *command, wp_error *error);
bool wp_outside_save_beside_jobs(const wp_outside_meter *outside, const char *program,
                                 wp_error *error);
