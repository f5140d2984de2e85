/*
 * The checkpoints of a command that has no job of its own (format/results/interim.h): on the
 * schedule, and within a second of SIGTERM.
 */
#pragma once

#include "cli/supervision/outside_meter.h"
#include "format/results/schedule.h"

typedef struct {
    wp_outside_meter *outside;
    const wp_supervisor *supervisor;
    char *const *command;
    bool (*has_yielded)(void); /* what it has seen is in other results too */

    /* Private. */
    wp_directory directory;
    wp_periodic_thread thread;
    wp_schedule schedule;
    int terminations;
    bool has_saved, is_superseded;
    struct {
        int64_t at_ns;
        double joules;
        wp_energy_basis_kind basis;
    } before;
} wp_outside_saver;

/* Once the meter has started. The saver must not move. */
void wp_outside_saver_start(wp_outside_saver *saver);

/* Before the meter stops. */
void wp_outside_saver_stop(wp_outside_saver *saver);

/* Removes its files. The manifest is that of a step's other tasks too. */
void wp_outside_saver_withdraw(wp_outside_saver *saver, bool with_manifest);
