/* The entry points of libgomp that a preloaded library exports. */
#pragma once

#include "code/modules.h"

/* Binds the modules from position `first` on, which dlopen is loading, to their runtimes. */
void wp_gomp_bind_new_modules(const wp_modules *modules, size_t first);
