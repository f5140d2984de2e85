/* Symbols of the other libraries in the process, even those that were loaded with RTLD_LOCAL. */
#pragma once

#include <stdbool.h>

/* The definition that the program would have used without this library, or NULL. */
void *wp_next_symbol(const char *name);

/* The same among the global libraries alone. It may leave an error for dlerror. */
void *wp_next_global_symbol(const char *name);

/* The symbol as a library sees it; NULL also if that library is not loaded. */
void *wp_symbol_in(const char *library, const char *name);

/* The file of the library or program that holds an address. */
const char *wp_object_path(const void *address);

/* Whether the program gets this library's definition of a symbol. */
bool wp_is_first_definition(const char *name);
