/* For a library that exports none of libgomp's entry points. */
#include "preload/gomp/exports.h"

void wp_gomp_bind_new_modules(const wp_modules *modules, size_t first)
{
    (void)modules, (void)first;
}
