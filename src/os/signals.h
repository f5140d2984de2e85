/* Living with the program's signal handlers. */
#pragma once

#include <signal.h>
#include <stdbool.h>

/*
 * Whether this thread is within a signal handler. The code that it interrupted may then hold any
 * lock, that of malloc among them.
 */
bool wp_is_in_signal_handler(void);

/* For work under a lock: no signal handler and no cancellation comes between, and errno is kept. */
typedef struct {
    sigset_t signals;
    int cancellation, saved_errno;
} wp_signal_block;

void wp_block_signals(wp_signal_block *block);
void wp_restore_signals(const wp_signal_block *block);
