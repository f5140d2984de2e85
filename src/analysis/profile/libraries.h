/* What is known of the system's and the languages' own libraries, by their names. */
#pragma once

#include "analysis/parts/profile.h"

typedef enum {
    WP_LIBRARY_NONE, /* the program, or a library of its choice */
    WP_LIBRARY_C,
    WP_LIBRARY_OPENMP,
    WP_LIBRARY_OTHER
} wp_library;

wp_library wp_library_of(const char *module);

/* Whether it is code that the program's author would not change, even if it is inlined there. */
bool wp_is_library_code(const wp_hotspot *function);

/* What all time in the function and its callees goes on. WP_DOING_WORK if it does not tell. */
wp_doing wp_doing_of(const wp_hotspot *function);
