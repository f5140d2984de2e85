/*
 * Lets a process without results tell the `wattpath run` that it descends from why its MPI was not
 * measured, and any process what has become of the command. That goes through shared memory, so it
 * reaches only one on the same node.
 */
#pragma once

#include "base/log.h"

/* In `wattpath run`, before the command starts. It sets a variable. */
void wp_run_reason_open(void);

/* After the command has ended. The first reason that was given, or NULL. */
const char *wp_run_reason(void);

/* Prints a warning, and leaves it as the reason. */
void wp_warn_unmeasured(const char *format, ...) WP_PRINTF(1);

typedef enum {
    WP_RUN_MPI_JOB, /* a process has joined a measured job of several ranks */
    WP_RUN_SRUN,    /* srun has been called */
    WP_RUN_EVENTS
} wp_run_event;

void wp_run_tell(wp_run_event event);

/* In `wattpath run`: how often that has happened so far. */
int wp_run_count(wp_run_event event);
