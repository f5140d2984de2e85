/*
 * What a preloaded library does to each module before the module's constructors run. Each step
 * gets the position of the first module that is new. The loader runs one constructor at a time, so
 * no module comes or goes meanwhile, and dlsym waits for nobody.
 */
#pragma once

#include "base/modules.h"

void wp_clear_weak_references(const wp_modules *modules, size_t first);
void wp_bind_dummy_callers(const wp_modules *modules, size_t first);

/* Only in the libraries that export libgomp's entry points. */
void wp_gomp_bind_new_modules(const wp_modules *modules, size_t first);
