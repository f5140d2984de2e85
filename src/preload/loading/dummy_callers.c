/*
 * Binds the callers of a dummy MPI straight to it, as the loader would have without this library.
 * A forwarder cannot tell its callers apart: that would cost every call, and a tail call leaves no
 * return address to go by.
 */
#include "preload/dummy_mpi.h"
#include "preload/loading/loading.h"
#include "preload/symbols.h"

#include <dlfcn.h>

/* The dummy that the loader would have bound an import of a newly opened module to, or NULL. */
static const wp_loaded_module *find_dummy(wp_local_scope *scope, const char *name, void *bound)
{
    const void *forwarder = dlsym(RTLD_DEFAULT, name);
    if (!wp_module_is_wattpath(wp_modules_at(scope->modules, forwarder)))
        return NULL;
    const wp_loaded_module *local = wp_local_scope_find(scope, name);
    const wp_loaded_module *global = wp_modules_at(scope->modules, wp_next_global_symbol(name));
    const wp_loaded_module *meant = wp_global_or_local(scope->caller, false, global, local);
    if (!meant || !wp_is_dummy_mpi(meant))
        return NULL;
    /* A slot that is still unbound may be that of a module with RTLD_DEEPBIND. */
    bool is_unbound = wp_module_holds(scope->caller, bound) && (!local || wp_is_dummy_mpi(local));
    if (bound != forwarder && !is_unbound)
        return NULL;
    /* Nothing else keeps a library loaded that the caller does not depend on. */
    if (meant != local)
        wp_symbol_in(meant->path, name);
    return meant;
}

/* The modules that are loaded with the program all have the same scope. */
static const wp_loaded_module *find_dummy_at_start(const wp_modules *modules, const char *name)
{
    const wp_loaded_module *meant = wp_first_to_define(modules->first, modules->end, name);
    while (wp_module_is_wattpath(meant))
        meant = wp_first_to_define(meant + 1, modules->end, name);
    return meant && meant > modules->own && wp_is_dummy_mpi(meant) ? meant : NULL;
}

static void bind_caller(const wp_modules *modules, const wp_loaded_module *caller, bool is_at_start)
{
    wp_local_scope scope = {modules, caller};
    for (wp_import call = {0}; wp_module_next_import(caller, &call);) {
        if (!wp_is_mpi_symbol(call.name) || !wp_module_symbol(modules->own, call.name))
            continue;
        const wp_loaded_module *dummy = is_at_start ? find_dummy_at_start(modules, call.name)
                                                    : find_dummy(&scope, call.name, *call.slot);
        if (dummy)
            wp_module_bind(caller, call.slot, wp_module_symbol(dummy, call.name));
    }
    wp_local_scope_release(&scope);
}

/* Without a dummy, this only reads a few words of each new module. */
void wp_bind_dummy_callers(const wp_modules *modules, size_t first)
{
    static bool has_dummy;
    for (const wp_loaded_module *module = modules->first + first; module < modules->end; module++)
        has_dummy = has_dummy || wp_is_dummy_mpi(module);
    if (!has_dummy)
        return;
    for (const wp_loaded_module *caller = modules->first + first; caller < modules->end; caller++)
        if (!wp_module_is_wattpath(caller))
            bind_caller(modules, caller, first == 0);
    if (first)
        dlerror();
}
