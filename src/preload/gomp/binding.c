#include "preload/gomp/binding.h"

#include "base/log.h"
#include "preload/gomp/scope.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

enum { CALLERS_KEPT = 8 };

/*
 * The modules that the latest search found bound to an exported function. A call may have been on
 * its way from one of them just then, and so arrive when none is left.
 */
typedef struct {
    unsigned long long changes; /* among the modules, by then */
    unsigned search, futile_searches, count;
    size_t positions[CALLERS_KEPT];
} recent_callers;

static recent_callers recent[WP_GOMP_ENTRY_COUNT];
static unsigned searches;

typedef struct {
    wp_gomp_scope scope;
    wp_gomp_entry entry;
    const void *code;                 /* in the calling module, unless the call was a jump */
    size_t first;                     /* the position of the first new module, or 0 in a call */
    const wp_loaded_module *provider; /* the latest that was needed */
    int copy;                         /* that one's */
    void *target;
} bind_request;

/* A gate that observes the entry's calls, or else the provider's own function. */
static void *target_in(bind_request *call, const wp_loaded_module *provider, wp_gomp_entry entry)
{
    if (!provider)
        return NULL;
    if (provider != call->provider)
        call->copy = wp_gomp_copy_of(call->scope.modules, provider);
    call->provider = provider;
    return call->copy < 0 ? wp_gomp_definition(provider, entry)
                          : call->scope.gates[entry].observed[call->copy];
}

static void *target_of(bind_request *call, const wp_loaded_module *module, wp_gomp_entry entry)
{
    return target_in(call, wp_gomp_provider(&call->scope, module, entry), entry);
}

static void bind_slot(bind_request *call, const wp_loaded_module *module, void **slot,
                      wp_gomp_entry entry)
{
    void *target = target_of(call, module, entry);
    if (target)
        wp_module_bind(module, slot, target);
}

/* Whether the loader had bound any of its imports to an exported function. */
static bool bind_exported(bind_request *call, const wp_loaded_module *module)
{
    bool calls_wattpath = false;
    for (wp_import import = {0}; wp_module_next_import(module, &import);) {
        wp_gomp_entry entry = wp_is_openmp_symbol(import.name) ? 0 : WP_GOMP_ENTRY_COUNT;
        while (entry < WP_GOMP_ENTRY_COUNT && call->scope.gates[entry].exported != *import.slot)
            entry++;
        if (entry == WP_GOMP_ENTRY_COUNT)
            continue;
        recent_callers *found = &recent[entry];
        if (found->search != searches)
            *found = (recent_callers){call->scope.modules->changes, searches};
        if (found->count < CALLERS_KEPT)
            found->positions[found->count++] = (size_t)(module - call->scope.modules->first);
        calls_wattpath = true;
        bind_slot(call, module, import.slot, entry);
    }
    return calls_wattpath;
}

/* Left to the loader, its first calls would be mistaken for those of other modules. */
static void bind_lazy(bind_request *call, const wp_loaded_module *module)
{
    const wp_modules *modules = call->scope.modules;
    for (wp_import import = {0}; wp_module_next_import(module, &import);) {
        wp_gomp_entry entry = wp_gomp_construct_named(import.name);
        if (entry != WP_GOMP_ENTRY_COUNT && wp_module_holds(module, *import.slot) &&
            !wp_first_to_define(modules->first, modules->own, import.name))
            bind_slot(call, module, import.slot, entry);
    }
}

static void bind_modules(bind_request *call)
{
    const wp_modules *modules = call->scope.modules;
    searches++;
    for (const wp_loaded_module *module = modules->first + call->first; module < modules->end;
         module++)
        if (bind_exported(call, module) && !call->first)
            bind_lazy(call, module);
}

/* A module that took the address of a lock function before it was bound comes here every time. */
static bool is_worth_a_search(wp_gomp_entry entry)
{
    enum { IN_A_ROW = 1024, CALLS_FOR_A_ROW = 1 << 24 };
    return entry < WP_GOMP_FIRST_LOCK ||
           recent[entry].futile_searches++ % CALLS_FOR_A_ROW < IN_A_ROW;
}

/* The others take a body, or are followed by more of their construct. */
static bool may_be_a_jump(wp_gomp_entry entry)
{
    const char *name = wp_gomp_name(entry);
    return entry == WP_GOMP_barrier || entry == WP_GOMP_taskwait || strstr(name, "_end") ||
           strstr(name, "omp_");
}

static const wp_loaded_module *find_caller(const bind_request *call)
{
    const wp_modules *modules = call->scope.modules;
    const wp_loaded_module *holder = wp_modules_at(modules, call->code);
    const recent_callers *found = &recent[call->entry];
    if (!may_be_a_jump(call->entry) || !found->count || found->changes != modules->changes)
        return holder;
    for (unsigned i = 0; i < found->count; i++)
        if (modules->first + found->positions[i] == holder)
            return holder;
    return modules->first + found->positions[0];
}

static void open_scope(bind_request *call, const wp_modules *modules)
{
    call->scope.modules = modules;
    call->scope.needs_global = false;
    call->provider = NULL;
}

/* All at once, so that no worker needs the loader's lock, which its leader may hold. */
static void fill_slots(bind_request *call)
{
    for (wp_gomp_entry entry = 0; entry < WP_GOMP_ENTRY_COUNT; entry++) {
        void *target =
            target_in(call, wp_gomp_provider_at_start(call->scope.modules, entry), entry);
        if (target)
            atomic_store(call->scope.gates[entry].slot, target);
    }
}

static void resolve(const wp_modules *modules, void *context)
{
    bind_request *call = context;
    open_scope(call, modules);
    if (wp_gomp_provider_at_start(call->scope.modules, call->entry)) {
        fill_slots(call);
        call->target = atomic_load(call->scope.gates[call->entry].slot);
        return;
    }
    if (is_worth_a_search(call->entry))
        bind_modules(call);
    call->target = target_of(call, find_caller(call), call->entry);
}

static bool examine(void (*step)(const wp_modules *modules, void *context), bind_request *call)
{
    bool is_examined = wp_modules_examine(step, call);
    /* dlsym would wait for a constructor that may be waiting for this thread, so it comes last. */
    if (call->scope.needs_global) {
        call->scope.global = dlsym(RTLD_NEXT, WP_GOMP_LANDMARK);
        call->scope.knows_global = true;
        dlerror();
        wp_modules_examine(step, call);
    }
    return is_examined;
}

static void bind_new(const wp_modules *modules, void *context)
{
    bind_request *call = context;
    open_scope(call, modules);
    bind_modules(call);
}

void wp_gomp_bind_opened(const wp_gomp_gate *gates, const wp_modules *modules, size_t first)
{
    static bool has_runtime;
    has_runtime =
        has_runtime || wp_first_to_define(modules->first + first, modules->end, WP_GOMP_LANDMARK);
    if (!has_runtime || wp_gomp_provider_at_start(modules, WP_GOMP_barrier))
        return;
    examine(bind_new, &(bind_request){{gates}, .first = first});
    wp_gomp_hold_runtimes(modules, first);
}

/* The function of a region or a task is in the module that calls, even after a tail call. */
static bool has_body(const char *name)
{
    return strcmp(name, "GOMP_task") == 0 || strstr(name, "_taskloop") ||
           (strstr(name, "_parallel") && !strstr(name, "_end"));
}

void *wp_gomp_resolve(const wp_gomp_gate *gates, wp_gomp_entry entry, const void *caller,
                      uintptr_t first_word)
{
    enum { LOOKUP_FAILED = 127 };
    int saved_errno = errno;
    const char *name = wp_gomp_name(entry);
    const wp_omp_thread *self = wp_omp_this_thread;
    bind_request call = {{gates},
                         entry,
                         has_body(name) ? (const void *)first_word
                         : self         ? wp_gomp_site(self, caller)
                                        : caller};
    if (!examine(resolve, &call)) {
        call.target = dlsym(RTLD_NEXT, name);
        dlerror();
    }
    if (!call.target) {
        /* As the loader would have. */
        wp_warn("the program has called %s, which none of its libraries defines", name);
        _exit(LOOKUP_FAILED);
    }
    errno = saved_errno;
    return call.target;
}
