#include "preload/gomp/scope.h"

#include "preload/symbols.h"

/* A second library of wattpath's has the entry points too, but does not measure. */
static bool provides(const wp_loaded_module *module, wp_gomp_entry entry)
{
    return module && wp_gomp_definition(module, entry) && !wp_module_is_wattpath(module);
}

static const wp_loaded_module *first_provider(const wp_loaded_module *module,
                                              const wp_loaded_module *end, wp_gomp_entry entry)
{
    while (module < end && !provides(module, entry))
        module++;
    return module < end ? module : NULL;
}

const wp_loaded_module *wp_gomp_provider_at_start(const wp_modules *modules, wp_gomp_entry entry)
{
    return first_provider(modules->own + 1, wp_modules_end_of_start(modules), entry);
}

/* The runtime's function behind one of wattpath's gates, or the same address if it is none. */
static const void *behind_gate(const wp_gomp_gate *gates, const void *address)
{
    for (size_t entry = 0; entry < WP_GOMP_ENTRY_COUNT; entry++)
        for (size_t copy = 0; copy < WP_GOMP_COPIES; copy++)
            if (gates[entry].observed[copy] == address)
                return wp_gomp_runtimes[copy].functions[entry];
    return address;
}

/* The runtime that some of the caller's imports are bound to, or NULL. */
static const wp_loaded_module *bound_runtime(const wp_gomp_scope *scope,
                                             const wp_loaded_module *caller, bool *is_lazy)
{
    const wp_loaded_module *runtime = NULL;
    for (wp_import import = {0}; wp_module_next_import(caller, &import);) {
        if (!wp_is_openmp_symbol(import.name))
            continue;
        const void *function = behind_gate(scope->gates, *import.slot);
        const wp_loaded_module *holder = wp_modules_at(scope->modules, function);
        if (!holder || holder == scope->modules->own)
            continue;
        /* A slot that is still unbound leads into its own module. */
        if (holder == caller && function != wp_module_symbol(holder, import.name))
            *is_lazy = true;
        else if (provides(holder, WP_GOMP_barrier))
            runtime = holder;
    }
    return runtime;
}

const wp_loaded_module *wp_gomp_provider(wp_gomp_scope *scope, const wp_loaded_module *caller,
                                         wp_gomp_entry entry)
{
    const wp_modules *modules = scope->modules;
    const wp_loaded_module *first = first_provider(modules->own + 1, modules->end, entry);
    if (!first || !caller || first < wp_modules_end_of_start(modules) ||
        !first_provider(first + 1, modules->end, entry))
        return first;

    /* What the loader has bound already, such as omp_get_thread_num, must see the same teams. */
    bool is_lazy = false;
    const wp_loaded_module *bound = bound_runtime(scope, caller, &is_lazy);
    /* But a runtime that came later may be global, and then gets whatever is still to be bound. */
    if (provides(bound, entry) &&
        !(is_lazy && first_provider(WP_MAX(bound, caller) + 1, modules->end, entry)))
        return bound;
    if (!scope->knows_global) {
        scope->needs_global = true;
        return NULL;
    }
    const wp_loaded_module *global = wp_modules_at(modules, scope->global);
    wp_local_scope search = {modules, caller};
    const wp_loaded_module *local = wp_local_scope_find(&search, wp_gomp_name(entry));
    wp_local_scope_release(&search);
    const wp_loaded_module *chosen =
        wp_global_or_local(caller, is_lazy, provides(global, entry) ? global : NULL,
                           provides(local, entry) ? local : NULL);
    return chosen ? chosen : first;
}

static bool borrows(const wp_loaded_module *module, const wp_loaded_module *runtime)
{
    if (module == runtime || wp_module_depends_on(module, runtime))
        return false;
    for (wp_import import = {0}; wp_module_next_import(module, &import);)
        if (wp_is_openmp_symbol(import.name))
            return true;
    return false;
}

void wp_gomp_hold_runtimes(const wp_modules *modules, size_t first_new)
{
    const wp_loaded_module *runtime = first_provider(modules->first, modules->end, WP_GOMP_barrier);
    if (!runtime)
        return;
    bool is_shared = first_provider(runtime + 1, modules->end, WP_GOMP_barrier);
    /* A module that is bound lazily may get a runtime that comes after it. */
    const wp_loaded_module *module = modules->first + first_new;
    for (module = runtime < module ? module : modules->first; module < modules->end; module++)
        is_shared = is_shared || (!wp_module_is_wattpath(module) && borrows(module, runtime));
    for (; is_shared && runtime;
         runtime = first_provider(runtime + 1, modules->end, WP_GOMP_barrier))
        wp_symbol_in(runtime->path, WP_GOMP_LANDMARK);
}
