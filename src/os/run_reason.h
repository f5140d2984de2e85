/*
 * Lets a process without results tell the `wattpath run` that it descends from why its MPI was not
 * measured. That goes through shared memory, so it reaches only one on the same node.
 */
#pragma once

#include "base/log.h"

/* In `wattpath run`, before the command starts. It sets a variable. */
void wp_run_reason_open(void);

/* After the command has ended. The first reason that was given, or NULL. */
const char *wp_run_reason(void);

/* Prints a warning, and leaves it as the reason. */
void wp_warn_unmeasured(const char *format, ...) WP_PRINTF(1);
