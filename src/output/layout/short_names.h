/* Shortens the names that are shown together, so that each keeps what tells it from the others. */
#pragma once

#include <stddef.h>

enum { WP_LEAST_NAME_COLUMNS = 10 };

/*
 * Printable forms of any `count` texts, in their order, none wider than `columns` or than
 * WP_LEAST_NAME_COLUMNS if that is more. A name that fits stays whole, and "..." stands for each
 * part that is left out. Equal names get one form, and different ones never do: where nothing else
 * can tell them apart, a number such as " #2" does. NULL for want of memory.
 */
char **wp_short_names(const char *const *names, size_t count, int columns);

/* Takes NULL too. */
void wp_short_names_release(char **names);
