/* Shortens the names that C++ gives its functions. Any other name stays as it is. */
#pragma once

#include <stddef.h>

/*
 * Removes the type of the result, the parameters and what follows them, in place. The debug
 * information leaves those out for some copies of a function, and all must have one name.
 */
void wp_strip_signature(char *name);

/* Drops arguments of templates, and then outer scopes, until it has at most `length` bytes. */
void wp_shorten_name(char *name, size_t length);
