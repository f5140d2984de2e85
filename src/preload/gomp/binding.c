#include "preload/gomp/binding.h"

#include "base/log.h"
#include "preload/gomp/copies.h"
#include "preload/gomp/exports.h"
#include "preload/gomp/scope.h"
#include "preload/loading.h"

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
} callers;

static callers recent[WP_GOMP_ENTRY_COUNT];
static unsigned searches;

typedef struct {
    wp_gomp_entry entry;
    const void *code; /* in the calling module, unless the call was a jump */
    wp_gomp_scope scope;
    const wp_loaded_module *module; /* that is being bound */
    bool calls_wattpath;            /* that module does */
    size_t first;                   /* the position of the first new module, or 0 in a call */
    wp_gomp_route route;            /* the latest that was needed */
    void *target;
} request;

static void *target_in(request *call, const wp_loaded_module *provider, wp_gomp_entry entry)
{
    if (provider && provider != call->route.provider)
        call->route = wp_gomp_route_to(call->scope.modules, provider);
    return provider ? wp_gomp_destination(&call->route, entry) : NULL;
}

static void *target_of(request *call, const wp_loaded_module *module, wp_gomp_entry entry)
{
    return target_in(call, wp_gomp_provider(&call->scope, module, entry), entry);
}

static void bind_slot(request *call, void **slot, wp_gomp_entry entry)
{
    void *target = target_of(call, call->module, entry);
    if (target)
        wp_module_bind(call->module, slot, target);
}

static void bind_if_exported(const char *name, void **slot, void *context)
{
    request *call = context;
    const wp_modules *modules = call->scope.modules;
    wp_gomp_entry entry = wp_is_openmp_symbol(name) ? 0 : WP_GOMP_ENTRY_COUNT;
    while (entry < WP_GOMP_ENTRY_COUNT && wp_gomp_gates[entry].exported != *slot)
        entry++;
    if (entry == WP_GOMP_ENTRY_COUNT)
        return;
    callers *found = &recent[entry];
    if (found->search != searches)
        *found = (callers){modules->changes, searches};
    if (found->count < CALLERS_KEPT)
        found->positions[found->count++] = (size_t)(call->module - modules->first);
    call->calls_wattpath = true;
    bind_slot(call, slot, entry);
}

/* Left to the loader, its first calls would be mistaken for those of other modules. */
static void bind_if_lazy(const char *name, void **slot, void *context)
{
    request *call = context;
    wp_gomp_entry entry = wp_gomp_construct_named(name);
    if (entry == WP_GOMP_ENTRY_COUNT || !wp_module_holds(call->module, *slot))
        return;
    for (const wp_loaded_module *earlier = call->scope.modules->first; earlier < call->scope.own;
         earlier++)
        if (wp_module_symbol(earlier, name))
            return;
    bind_slot(call, slot, entry);
}

static void bind_modules(request *call)
{
    const wp_modules *modules = call->scope.modules;
    searches++;
    for (call->module = modules->first + call->first; call->module < modules->end; call->module++) {
        call->calls_wattpath = false;
        wp_module_visit_imports(call->module, bind_if_exported, call);
        if (call->calls_wattpath && !call->first)
            wp_module_visit_imports(call->module, bind_if_lazy, call);
    }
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

static const wp_loaded_module *find_caller(const request *call)
{
    const wp_modules *modules = call->scope.modules;
    const wp_loaded_module *holder = wp_modules_at(modules, call->code);
    const callers *found = &recent[call->entry];
    if (!may_be_a_jump(call->entry) || !found->count || found->changes != modules->changes)
        return holder;
    for (unsigned i = 0; i < found->count; i++)
        if (modules->first + found->positions[i] == holder)
            return holder;
    return modules->first + found->positions[0];
}

static void open_scope(request *call, const wp_modules *modules)
{
    wp_gomp_scope_open(&call->scope, modules);
    call->route.provider = NULL;
}

/* All at once, so that no worker needs the loader's lock, which its leader may hold. */
static void fill_slots(request *call)
{
    for (wp_gomp_entry entry = 0; entry < WP_GOMP_ENTRY_COUNT; entry++) {
        void *target = target_in(call, wp_gomp_provider_at_start(&call->scope, entry), entry);
        if (target)
            atomic_store(wp_gomp_gates[entry].slot, target);
    }
}

static void resolve(const wp_modules *modules, void *context)
{
    request *call = context;
    open_scope(call, modules);
    if (wp_gomp_provider_at_start(&call->scope, call->entry)) {
        fill_slots(call);
        call->target = atomic_load(wp_gomp_gates[call->entry].slot);
        return;
    }
    if (is_worth_a_search(call->entry))
        bind_modules(call);
    call->target = target_of(call, find_caller(call), call->entry);
}

static bool examine(void (*step)(const wp_modules *modules, void *context), request *call)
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
    request *call = context;
    open_scope(call, modules);
    bind_modules(call);
}

void wp_gomp_bind_new_modules(const wp_modules *modules, size_t first)
{
    static bool has_runtime;
    for (const wp_loaded_module *module = modules->first + first; module < modules->end; module++)
        has_runtime = has_runtime || wp_module_symbol(module, WP_GOMP_LANDMARK);
    if (!has_runtime)
        return;
    request call = {.first = first};
    open_scope(&call, modules);
    if (wp_gomp_provider_at_start(&call.scope, WP_GOMP_barrier))
        return;
    examine(bind_new, &call);
    wp_gomp_hold_runtimes(modules, first);
}

/* The function of a region or a task is in the module that calls, even after a tail call. */
static bool has_body(const char *name)
{
    return strcmp(name, "GOMP_task") == 0 || strstr(name, "_taskloop") ||
           (strstr(name, "_parallel") && !strstr(name, "_end"));
}

void *wp_gomp_resolve(wp_gomp_entry entry, const void *caller, uintptr_t first_word)
{
    enum { LOOKUP_FAILED = 127 };
    int saved_errno = errno;
    const char *name = wp_gomp_name(entry);
    const wp_omp_thread *self = wp_omp_this_thread;
    request call = {entry, has_body(name) ? (const void *)first_word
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
