/* Tells code that a signal handler may have called, such as an exit handler, whether one has. */
#pragma once

#include <stdbool.h>

/*
 * Whether this thread is within a signal handler. The code that it interrupted may then hold any
 * lock, that of malloc among them.
 */
bool wp_is_in_signal_handler(void);
