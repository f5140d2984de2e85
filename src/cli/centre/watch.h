/*
 * A thread of a supervisor that serves a centre. While the command runs, it yields when asked to
 * (centre/yield.h). Afterwards it ends the process if saving takes too long, as on a file system
 * that hangs. Unless it has been opened, the other calls do nothing.
 */
#pragma once

#include "cli/supervision/supervisor.h"
#include "settings/settings.h"

/* Before the command's process is made. */
bool wp_watch_open(void);

/* After that. `settings` must last. */
void wp_watch_begin(const wp_settings *settings);

/* As soon as the command has ended. `ended` must last. */
void wp_watch_end(const wp_supervisor *ended);

/* If so, what the supervisor has seen itself is in other results too, and must not be saved. */
bool wp_watch_has_yielded(void);
