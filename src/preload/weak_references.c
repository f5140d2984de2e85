/*
 * A program may test a weak reference to learn whether it has MPI or OpenMP. Where only wattpath
 * defines the function, that reference has to be null, as it would have been.
 */
#include "preload/dummy_mpi.h"
#include "preload/loading.h"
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

typedef struct {
    wp_local_scope scope;
    bool is_at_start;
} search;

/* Of two wattpath libraries, the first finds the second, and the second finds out. */
static bool is_defined(search *work, const char *name)
{
    const wp_modules *modules = work->scope.modules;
    if (work->is_at_start) {
        const wp_loaded_module *own = wp_modules_at(modules, (const void *)is_defined);
        return !own || wp_modules_symbol_after(modules, own, name);
    }
    bool is_found = wp_local_scope_find(&work->scope, name) || dlsym(RTLD_NEXT, name);
    dlerror();
    return is_found;
}

static void clear_if_undefined(const char *name, void **slot, void *context)
{
    search *work = context;
    if (is_passed_on(name) && wp_module_is_wattpath(wp_modules_at(work->scope.modules, *slot)) &&
        !is_defined(work, name))
        wp_module_bind(work->scope.caller, slot, NULL);
}

void wp_clear_weak_references(const wp_modules *modules, size_t first)
{
    for (const wp_loaded_module *module = modules->first + first; module < modules->end; module++) {
        search work = {{modules, module}, first == 0};
        wp_module_visit_weak_imports(module, clear_if_undefined, &work);
        wp_local_scope_release(&work.scope);
    }
}
