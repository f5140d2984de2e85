/*
 * Binds the callers of a dummy MPI straight to it, as the loader would have without this library.
 * A forwarder cannot tell its callers apart: that would cost every call, and a tail call leaves no
 * return address to go by.
 */
#include "preload/dummy_mpi.h"
#include "preload/loading.h"
#include "preload/symbols.h"

#include <dlfcn.h>

static bool has_dummy;

static void rebind_import(const char *name, void **slot, void *context)
{
    wp_local_scope *work = context;
    if (!wp_is_mpi_symbol(name) ||
        !wp_module_symbol(wp_modules_at(work->modules, &has_dummy), name))
        return;
    const void *forwarder = dlsym(RTLD_DEFAULT, name);
    const wp_loaded_module *first = wp_modules_at(work->modules, forwarder);
    if (!wp_module_is_wattpath(first))
        return;
    const wp_loaded_module *local = wp_local_scope_find(work, name);
    const wp_loaded_module *global = wp_modules_at(work->modules, dlsym(RTLD_NEXT, name));
    bool came_later = local && global > work->caller && global > local;
    const wp_loaded_module *meant = global && !came_later ? global : local;
    if (!meant || !wp_is_dummy_mpi(meant))
        return;
    /* A slot that is still unbound may be that of a module with RTLD_DEEPBIND. */
    bool is_unbound = wp_module_holds(work->caller, *slot) && (!local || wp_is_dummy_mpi(local));
    if (*slot != forwarder && !is_unbound)
        return;
    /* Nothing else keeps a library loaded that the caller does not depend on. */
    if (meant != local)
        wp_symbol_in(meant->path, name);
    wp_module_bind(work->caller, slot, wp_module_symbol(meant, name));
}

/* The modules that are loaded with the program all have the same scope. */
static void rebind_import_at_start(const char *name, void **slot, void *context)
{
    const wp_local_scope *work = context;
    const wp_loaded_module *own = wp_modules_at(work->modules, &has_dummy);
    if (!own || !wp_is_mpi_symbol(name) || !wp_module_symbol(own, name))
        return;
    const wp_loaded_module *meant = work->modules->first;
    while (meant < work->modules->end &&
           (!wp_module_symbol(meant, name) || wp_module_is_wattpath(meant)))
        meant++;
    if (meant < work->modules->end && meant > own && wp_is_dummy_mpi(meant))
        wp_module_bind(work->caller, slot, wp_module_symbol(meant, name));
}

/* Without a dummy, this only reads a few words of each new module. */
void wp_bind_dummy_callers(const wp_modules *modules, size_t first)
{
    for (const wp_loaded_module *module = modules->first + first; module < modules->end; module++)
        has_dummy = has_dummy || wp_is_dummy_mpi(module);
    if (!has_dummy)
        return;
    for (const wp_loaded_module *caller = modules->first + first; caller < modules->end; caller++) {
        wp_local_scope scope = {modules, caller};
        if (!wp_module_is_wattpath(caller))
            wp_module_visit_imports(caller, first ? rebind_import : rebind_import_at_start, &scope);
        wp_local_scope_release(&scope);
    }
    if (first)
        dlerror();
}
