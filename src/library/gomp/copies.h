/* The copies of libgomp that a process has, and which of them are observed. */
#pragma once

#include "adapters/openmp/gomp/entries.h"
#include "base/modules.h"

/*
 * Where to send calls of an entry that `provider` defines: to a gate that observes them, or
 * straight to its function. Only within wp_modules_examine.
 */
void *wp_gomp_target_in(const wp_modules *modules, const wp_loaded_module *provider,
                        wp_gomp_entry entry);
