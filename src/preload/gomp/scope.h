/* Which module the loader would have taken an entry point of libgomp from, without wattpath. */
#pragma once

#include "code/modules.h"
#include "sources/openmp/gomp_entries.h"

/* Every runtime with GCC's entry points has it. */
#define WP_GOMP_LANDMARK "GOMP_barrier"

typedef struct {
    const wp_modules *modules;
    const wp_loaded_module *own, *end_of_start;
    /* Only the loader can tell which runtime has been opened with RTLD_GLOBAL. */
    bool needs_global, knows_global;
    const void *global; /* its landmark, or NULL if there is none */
} wp_gomp_scope;

/* Within wp_modules_examine, as the rest are. It keeps what is known of the global runtime. */
void wp_gomp_scope_open(wp_gomp_scope *scope, const wp_modules *modules);

/* The one that was loaded with the program, and so serves every caller, or NULL. */
const wp_loaded_module *wp_gomp_provider_at_start(const wp_gomp_scope *scope, wp_gomp_entry entry);

/* The one for a caller, which may be NULL. NULL if there is none, or it sets `needs_global`. */
const wp_loaded_module *wp_gomp_provider(wp_gomp_scope *scope, const wp_loaded_module *caller,
                                         wp_gomp_entry entry);

/*
 * The loader keeps a runtime loaded for a module that it has bound to it, even one that does not
 * depend on it. It knows nothing of wattpath's bindings, so this does that. Only within dlopen.
 */
void wp_gomp_hold_runtimes(const wp_modules *modules, size_t first_new);
