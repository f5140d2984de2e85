/*
 * Tells a signal sent to this process alone from one sent to its whole process group. The kernel
 * does not say, so an idle child in the same group is asked whether it received the signal too.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

typedef struct {
    pid_t pid; /* not positive if it could not start; it then sees nothing */
    int socket;
    int questions;
} wp_group_signal;

/* The caller must have one thread, and all signals blocked. */
void wp_group_signal_start(wp_group_signal *child);

/* Whether the signal has reached the child since it was last asked about that signal. */
bool wp_group_signal_saw(wp_group_signal *child, int signal_number);

void wp_group_signal_stop(wp_group_signal *child);
