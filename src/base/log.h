/* Messages for people: warnings on standard error, and errors handed back to a caller. */
#pragma once

#include "base/compiler.h"

typedef struct {
    char text[1024];
} wp_error;

/* Fills `error` and returns false, so that a failing function can end in `return wp_fail(...)`. */
bool wp_fail(wp_error *error, const char *format, ...) WP_PRINTF(2);

/*
 * Prints "wattpath: ..." as one line in one write. Leaves errno and the program's stdio alone.
 * Where wattpath serves a centre, the line goes to the system's log instead.
 */
void wp_warn(const char *format, ...) WP_PRINTF(1);

/* Before wattpath has threads in a program, which may change its environment at any time. */
void wp_log_settle(void);
