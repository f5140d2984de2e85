/*
 * Leads the MPI calls that would pass wattpath by to it. Standing before dlopen or dlsym would
 * change what they find, so this changes the MPI's own table of symbols, and the imports that the
 * loader has bound already. Each call still ends in the function that it was meant for.
 */
#include "code/imports.h"
#include "preload/diverted.h"
#include "preload/dummy_mpi.h"
#include "preload/forward.h"
#include "preload/loading/loading.h"

#include <string.h>

typedef struct {
    const wp_loaded_module *mpi;
    bool has_tool; /* which may take the PMPI names from the MPI's handle */
} diversion;

/* Only with a tool, so that backtraces keep their names, and benchmarks a way past wattpath. */
static void *gate_of(const char *name, void *function, void *context)
{
    const diversion *plan = context;
    wp_call_id call = *name == 'P' && !plan->has_tool ? WP_CALL_COUNT : wp_call_of_symbol(name);
    if (call == WP_CALL_COUNT || (*name == 'P' && wp_is_query(call)))
        return NULL;
    return function == wp_diverted[call].function ? wp_diverted[call].gate : NULL;
}

static void divert(const wp_modules *modules, const wp_loaded_module *mpi)
{
    for (int call = 0; call < WP_CALL_COUNT; call++) {
        void *function = wp_module_symbol(mpi, wp_calls[call].name);
        wp_diverted[call].function = function;
        wp_diverted[call].gate = function ? (void *)wp_direct_entries[call] : NULL;
    }
    wp_redirect_definitions(mpi, gate_of, &(diversion){mpi, wp_tool_in_front(modules)});
}

/* NULL unless exactly one module besides wattpath's defines the name. */
static const wp_loaded_module *only_one_to_define(const wp_modules *modules, const char *name)
{
    const wp_loaded_module *found = NULL, *end = modules->end;
    for (const wp_loaded_module *next = modules->first;
         (next = wp_first_to_define(next, end, name)); next++) {
        if (found && !wp_module_is_wattpath(next))
            return NULL;
        found = wp_module_is_wattpath(next) ? found : next;
    }
    return found;
}

static bool begins_with(const char *name, const char *prefix)
{
    return strncmp(name, prefix, strlen(prefix)) == 0;
}

/* With one definition, the exported function goes on to it whichever way the module was opened. */
static void *exported_for(wp_local_scope *scope, const wp_import *import)
{
    void *exported = wp_module_symbol(scope->modules->own, import->name), *bound = *import->slot;
    if (!exported || bound == exported)
        return NULL;
    const wp_loaded_module *meant = only_one_to_define(scope->modules, import->name);
    if (!meant || meant < scope->modules->own || meant == scope->caller ||
        wp_local_scope_find(scope, import->name) != meant ||
        (bound != wp_module_symbol(meant, import->name) && !wp_module_holds(scope->caller, bound)))
        return NULL;
    return begins_with(import->name, "mpi_") && wp_is_dummy_mpi(meant) ? NULL : exported;
}

static void *target_of(wp_local_scope *scope, const wp_import *import, const wp_loaded_module *mpi)
{
    const char *name = import->name;
    if (begins_with(name, "PMIx_Fence"))
        return exported_for(scope, import);
    if (!wp_is_mpi_symbol(name + (*name == 'P')) || wp_is_mpis_own(scope->caller))
        return NULL;
    void *exported = *name == 'M' ? NULL : exported_for(scope, import);
    if (exported || !wp_module_holds(mpi, *import->slot))
        return exported;
    wp_call_id call = wp_call_of_symbol(name);
    bool is_diverted = call < WP_CALL_COUNT && *import->slot == wp_diverted[call].function;
    return is_diverted && !(*name == 'P' && wp_is_query(call)) ? wp_diverted[call].gate : NULL;
}

static void bind_caller(const wp_modules *modules, const wp_loaded_module *caller,
                        const wp_loaded_module *mpi)
{
    wp_local_scope scope = {modules, caller};
    for (wp_import import = {0}; wp_module_next_import(caller, &import);) {
        void *target = target_of(&scope, &import, mpi);
        if (target)
            wp_module_bind(caller, import.slot, target);
    }
    wp_local_scope_release(&scope);
}

void wp_bind_mpi_callers(const wp_modules *modules, size_t first)
{
    const wp_loaded_module *mpi = wp_find_mpi(modules);
    if (!mpi || mpi < modules->own || !wp_is_in_charge_of_mpi(modules) || !wp_has_backend_for(mpi))
        return;
    if (wp_module_symbol(mpi, "MPI_Init") != (void *)wp_direct_entries[WP_MPI_Init])
        divert(modules, mpi);
    for (const wp_loaded_module *caller = modules->first + first; first && caller < modules->end;
         caller++)
        if (!wp_module_symbol(caller, WP_BACKEND_SYMBOL))
            bind_caller(modules, caller, mpi);
}
