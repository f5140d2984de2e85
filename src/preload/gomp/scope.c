#include "preload/gomp/scope.h"

#include "preload/gomp/exports.h"
#include "preload/symbols.h"

void wp_gomp_scope_open(wp_gomp_scope *scope, const wp_modules *modules)
{
    scope->modules = modules;
    scope->own = wp_modules_at(modules, (const void *)wp_gomp_scope_open);
    scope->end_of_start = wp_modules_end_of_start(modules);
    scope->needs_global = false;
}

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

const wp_loaded_module *wp_gomp_provider_at_start(const wp_gomp_scope *scope, wp_gomp_entry entry)
{
    return first_provider(scope->own + 1, scope->end_of_start, entry);
}

typedef struct {
    const wp_gomp_scope *scope;
    const wp_loaded_module *runtime;
    bool is_lazy;
} evidence;

/* The runtime's function behind one of wattpath's gates, or the same address if it is none. */
static const void *behind_gate(const void *address)
{
    for (size_t entry = 0; entry < WP_GOMP_ENTRY_COUNT; entry++)
        for (size_t copy = 0; copy < WP_GOMP_COPIES; copy++)
            if (wp_gomp_gates[entry].observed[copy] == address)
                return wp_gomp_runtimes[copy].functions[entry];
    return address;
}

static void weigh_import(const char *name, void **slot, void *context)
{
    evidence *found = context;
    if (!wp_is_openmp_symbol(name))
        return;
    const void *function = behind_gate(*slot);
    const wp_loaded_module *holder = wp_modules_at(found->scope->modules, function);
    if (!holder || holder == found->scope->own)
        return;
    /* A slot that is still unbound leads into its own module. */
    if (wp_module_holds(holder, slot) && function != wp_module_symbol(holder, name))
        found->is_lazy = true;
    else if (provides(holder, WP_GOMP_barrier))
        found->runtime = holder;
}

const wp_loaded_module *wp_gomp_provider(wp_gomp_scope *scope, const wp_loaded_module *caller,
                                         wp_gomp_entry entry)
{
    const wp_modules *modules = scope->modules;
    const wp_loaded_module *first = first_provider(scope->own + 1, modules->end, entry);
    if (!first || !caller || first < scope->end_of_start ||
        !first_provider(first + 1, modules->end, entry))
        return first;

    /* What the loader has bound already, such as omp_get_thread_num, must see the same teams. */
    evidence found = {scope};
    wp_module_visit_imports(caller, weigh_import, &found);
    /* But a runtime that came later may be global, and then gets whatever is still to be bound. */
    if (provides(found.runtime, entry) &&
        !(found.is_lazy && first_provider(WP_MAX(found.runtime, caller) + 1, modules->end, entry)))
        return found.runtime;
    if (!scope->knows_global) {
        scope->needs_global = true;
        return NULL;
    }
    const wp_loaded_module *global = wp_modules_at(modules, scope->global);
    wp_local_scope search = {modules, caller};
    const wp_loaded_module *local = wp_local_scope_find(&search, wp_gomp_name(entry));
    wp_local_scope_release(&search);
    if (!provides(local, entry))
        local = NULL;
    bool came_too_late = !found.is_lazy && local && global > caller && global > local;
    return provides(global, entry) && !came_too_late ? global : local ? local : first;
}

static void note_openmp(const char *name, void **slot, void *uses_openmp)
{
    (void)slot;
    *(bool *)uses_openmp |= wp_is_openmp_symbol(name);
}

static bool borrows(const wp_loaded_module *module, const wp_loaded_module *runtime)
{
    bool uses_openmp = false;
    if (module != runtime && !wp_module_depends_on(module, runtime))
        wp_module_visit_imports(module, note_openmp, &uses_openmp);
    return uses_openmp;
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
