/*
 * A batch script's cores are also those of its steps, and of a user's own `wattpath run`. Whoever
 * starts one of those asks the script's supervisor to yield, so that nothing is counted twice.
 */
#pragma once

#include <stdint.h>

enum { WP_YIELD_NOT_ASKED, WP_YIELD_ASKED, WP_YIELD_DONE, WP_YIELD_TOO_LATE };

/* For the supervisor: a shared word with one of those values, or NULL. Sets a variable. */
_Atomic uint32_t *wp_yield_open(void);

/* Asks the supervisor that the environment names, if it is on this node, and waits briefly. */
void wp_yield_ask(void);
