/*
 * What a preloaded library does to each module before the module's constructors run. Each step
 * gets the position of the first module that is new, and no module comes or goes meanwhile.
 *
 * With position 0, the modules are those that were loaded with the program. The step must then call
 * neither dlsym nor malloc, since the program's allocator may not have started. Otherwise it runs
 * within dlopen, where dlsym waits for nobody.
 */
#pragma once

#include "code/modules.h"

void wp_clear_weak_references(const wp_modules *modules, size_t first);
void wp_bind_dummy_callers(const wp_modules *modules, size_t first);
void wp_bind_mpi_callers(const wp_modules *modules, size_t first);
