/*
 * Runs a program as a child, so that there is somebody left to report on it, while the rest of the
 * world notices as little as possible. Call these in order. From the first on, signals are blocked.
 */
#pragma once

#include "cli/supervision/group_signal.h"
#include "os/usage.h"

#include <stdint.h>

typedef struct {
    pid_t pid;
    int gate; /* holds the child back, and tells why it could not start */
    wp_group_signal group_signal;
    _Atomic int terminations; /* how often SIGTERM has come */
    int status;               /* as waitpid gives it */
    int64_t cpu_ns;           /* of the program and the descendants that it waited for */
    wp_io_bytes io;           /* of the same */
    int64_t peak_bytes;       /* of the largest of them */
} wp_supervisor;

/* Makes the process for the program. The caller must have one thread. Sets errno on failure. */
bool wp_supervisor_prepare(wp_supervisor *supervisor, char *const *command);

/* Starts the program, and passes signals on until it ends. Gives 0, or why it could not start. */
int wp_supervisor_run(wp_supervisor *supervisor);

/* Ends this process the way that the program ended. */
_Noreturn void wp_supervisor_exit(const wp_supervisor *supervisor);
