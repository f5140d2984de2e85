/* What only the file of a loaded program or library can tell. */
#pragma once

#include <stdint.h>

/* A function of the program that it need not export. NULL if there is none. */
void *wp_program_function(const char *name);

/* Marks each variable that holds the handle as filtered, in the image that holds `code`. */
void wp_filter_handle_variables(uintptr_t code, uint32_t handle);
