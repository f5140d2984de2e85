/*
 * A program may test a weak reference to learn whether it has MPI or OpenMP. Where only wattpath
 * defines the function, that reference has to be null, as it would have been.
 */
#include "preload/dummy_mpi.h"
#include "preload/loading/loading.h"
#include "sources/openmp/gomp_entries.h"

#include <dlfcn.h>
#include <string.h>

/* wattpath serves omp_control_tool itself. */
static bool is_passed_on(const char *name)
{
    return wp_is_mpi_symbol(name + (*name == 'P')) || strcmp(name, "PMIx_Fence") == 0 ||
           strcmp(name, "PMIx_Fence_nb") == 0 ||
           (wp_is_openmp_symbol(name) && strcmp(name, "omp_control_tool") != 0);
}

/* Of two wattpath libraries, the first finds the second, and the second finds out. */
static bool is_defined(wp_local_scope *scope, bool is_at_start, const char *name)
{
    const wp_loaded_module *own = scope->modules->own, *end = scope->modules->end;
    if (is_at_start)
        return own >= end || wp_first_to_define(own + 1, end, name);
    bool is_found = wp_local_scope_find(scope, name) || dlsym(RTLD_NEXT, name);
    dlerror();
    return is_found;
}

void wp_clear_weak_references(const wp_modules *modules, size_t first)
{
    for (const wp_loaded_module *module = modules->first + first; module < modules->end; module++) {
        wp_local_scope scope = {modules, module};
        for (wp_import import = {0}; wp_module_next_import(module, &import);)
            if (import.is_optional && is_passed_on(import.name) &&
                wp_module_is_wattpath(wp_modules_at(modules, *import.slot)) &&
                !is_defined(&scope, first == 0, import.name))
                wp_module_bind(module, import.slot, NULL);
        wp_local_scope_release(&scope);
    }
}
