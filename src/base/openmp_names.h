/* Tells OpenMP runtimes by their file names. */
#pragma once

#include "base/compiler.h"

#include <fnmatch.h>
#include <stdbool.h>
#include <string.h>

/* Python's wheels put a hash into the names of the copies that they bring. */
static inline bool wp_is_openmp_runtime(const char *path)
{
    static const char *const patterns[] = {"libgomp.so*",  "libgomp-[0-9a-f]*", "libomp.so*",
                                           "libomp-*",     "libiomp5*",         "libnvomp.so*",
                                           "libcraymp.so*"};
    const char *slash = strrchr(path, '/');
    for (size_t i = 0; i < WP_COUNT_OF(patterns); i++)
        if (fnmatch(patterns[i], slash ? slash + 1 : path, 0) == 0)
            return true;
    return false;
}
