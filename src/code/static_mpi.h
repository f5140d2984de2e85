/* Tells an MPI that was linked into a program or library, even a stripped one, by its own texts. */
#pragma once

#include "code/module.h"

/* It may read all of the module's constants. A shared MPI library counts too. */
bool wp_module_contains_mpi(const wp_loaded_module *module);

/* The same for a file. False if it cannot be read. */
bool wp_file_contains_mpi(const char *path);

#define WP_STATIC_MPI_REASON                                                                       \
    "MPI is linked statically into %.100s, where wattpath cannot see its calls. Link it as a "     \
    "shared library"
