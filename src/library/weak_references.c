/*
 * A program may test a weak reference to learn whether it has MPI or OpenMP. Where only wattpath
 * defines the function, that reference has to be null, as it would have been.
 */
#include "adapters/openmp/gomp/entries.h"
#include "library/dummy_mpi.h"
#include "library/loading.h"

#include <dlfcn.h>
#include <string.h>

/* wattpath serves omp_control_tool itself. */
static bool is_passed_on(const char *name)
{
    return wp_is_mpi_symbol(name + (*name == 'P')) ||
           (wp_is_openmp_symbol(name) && strcmp(name, "omp_control_tool") != 0);
}

static void clear_if_undefined(const char *name, void **slot, void *context)
{
    wp_local_scope *scope = context;
    const wp_loaded_module *holder =
        is_passed_on(name) ? wp_modules_at(scope->modules, *slot) : NULL;
    if (!holder || !wp_module_symbol(holder, "wp_runtime") || wp_local_scope_find(scope, name))
        return;
    /* Of two wattpath libraries, the second finds out. */
    if (!dlsym(RTLD_NEXT, name))
        wp_module_bind(scope->caller, slot, NULL);
    dlerror();
}

void wp_clear_weak_references(const wp_modules *modules, size_t first)
{
    for (const wp_loaded_module *module = modules->first + first; module < modules->end; module++) {
        wp_local_scope scope = {modules, module};
        wp_module_visit_weak_imports(module, clear_if_undefined, &scope);
        wp_local_scope_release(&scope);
    }
}
