#include "library/gomp/binding.h"

#include "base/hash.h"
#include "base/log.h"
#include "library/gomp/copies.h"
#include "library/gomp/exports.h"
#include "library/gomp/scope.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

/* The answer to an earlier call, for those that find no module left to bind. */
typedef struct {
    wp_gomp_entry entry;
    const void *code;
    unsigned long long changes;
    void *target;
    unsigned futile_searches;
} answer;

typedef struct {
    wp_gomp_entry entry;
    const void *code; /* probably in the calling module */
    wp_gomp_scope scope;
    const wp_loaded_module *module; /* that is being bound */
    void *target;
} request;

static void bind_slot(const char *name, void **slot, void *context)
{
    request *call = context;
    if (strncmp(name, "GOMP_", strlen("GOMP_")) != 0 && strncmp(name, "omp_", strlen("omp_")) != 0)
        return;
    wp_gomp_entry entry = 0;
    while (entry < WP_GOMP_ENTRY_COUNT && wp_gomp_gates[entry].exported != *slot)
        entry++;
    const wp_loaded_module *provider =
        entry < WP_GOMP_ENTRY_COUNT ? wp_gomp_provider(&call->scope, call->module, entry) : NULL;
    if (!provider)
        return;
    void *target = wp_gomp_target_in(call->scope.modules, provider, entry);
    wp_module_bind(call->module, slot, target);
    /* The caller is among the modules that still came to the exported function. */
    if (entry == call->entry && (!call->target || wp_module_holds(call->module, call->code)))
        call->target = target;
}

static void *target_of(request *call, const wp_loaded_module *module)
{
    const wp_loaded_module *provider = wp_gomp_provider(&call->scope, module, call->entry);
    return provider ? wp_gomp_target_in(call->scope.modules, provider, call->entry) : NULL;
}

/* None is left if another thread was quicker, or if the program has kept a function's address. */
static void bind_modules(request *call)
{
    enum { ANSWERS = 64, SEARCHES_IN_A_ROW = 64, CALLS_FOR_A_SEARCH = 1 << 16 };
    static answer answers[ANSWERS];
    const wp_modules *modules = call->scope.modules;
    answer *last = &answers[wp_hash_word((uintptr_t)call->code, call->entry) % ANSWERS];
    bool is_known =
        last->entry == call->entry && last->code == call->code && last->changes == modules->changes;
    if (!is_known || last->futile_searches++ % CALLS_FOR_A_SEARCH < SEARCHES_IN_A_ROW)
        for (call->module = modules->first; call->module < modules->end; call->module++)
            wp_module_visit_imports(call->module, bind_slot, call);
    if (is_known && !call->target) {
        call->target = last->target;
        return;
    }
    if (!call->target)
        call->target = target_of(call, wp_modules_at(modules, call->code));
    if (call->target && !call->scope.needs_global)
        *last = (answer){call->entry, call->code, modules->changes, call->target};
}

static void resolve(const wp_modules *modules, void *context)
{
    request *call = context;
    wp_gomp_scope_open(&call->scope, modules);
    const wp_loaded_module *provider = wp_gomp_provider_at_start(&call->scope, call->entry);
    if (!provider) {
        bind_modules(call);
        return;
    }
    call->target = wp_gomp_target_in(modules, provider, call->entry);
    atomic_store(wp_gomp_gates[call->entry].slot, call->target);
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
    bool is_examined = wp_modules_examine(resolve, &call);
    /* dlsym would wait for a constructor that may be waiting for this thread, so it comes last. */
    if (call.scope.needs_global) {
        call.scope.global = dlsym(RTLD_NEXT, WP_GOMP_LANDMARK);
        call.scope.knows_global = true;
        wp_modules_examine(resolve, &call);
    }
    if (!is_examined)
        call.target = dlsym(RTLD_NEXT, name);
    if (call.scope.knows_global || !is_examined)
        dlerror();
    if (!call.target) {
        /* As the loader would have. */
        wp_warn("the program has called %s, which none of its libraries defines", name);
        _exit(LOOKUP_FAILED);
    }
    errno = saved_errno;
    return call.target;
}
