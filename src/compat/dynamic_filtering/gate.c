#include "compat/dynamic_filtering/gate.h"

#include "base/hash.h"
#include "base/scoped.h"
#include "code/elf/elf_file.h"
#include "code/imports.h"
#include "code/patching/patcher.h"
#include "compat/dynamic_filtering/substrate.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/auxv.h>

/* A function is known by its address, or by its handle with this bit. */
#define HANDLE_KEY (UINT64_C(1) << 63)

enum { STOPS_PER_ATTEMPT = 256 };

typedef struct {
    _Atomic(wp_watched_region *) region; /* once Score-P has recorded a call */
    struct wp_pass *passes;              /* under the lock */
    bool is_drained;                     /* likewise */
} gated_function;

/* One thread's calls of one function. */
typedef struct wp_pass {
    _Alignas(WP_CACHE_LINE) _Atomic int64_t passed; /* and still open */
    int64_t stopped;                                /* within those, in a recursion */
    unsigned stops_until_attempt;
    gated_function *function;
    struct wp_pass *next;
} pass;

typedef void address_hook(void *function, void *call_site);
typedef void handle_hook(uint32_t handle);

static struct {
    wp_map functions;
    wp_patcher patcher;
    _Atomic bool is_used;
    /* Score-P's own. */
    void *enter_address, *exit_address, *enter_handle, *exit_handle;
} gate;

static WP_COLD pass *add_pass(wp_watched_thread *thread, uint64_t key)
{
    int saved_errno = errno;
    pthread_mutex_lock(&wp_filtering_lock);
    gated_function *function = wp_map_get(&gate.functions, key);
    if (!function)
        function = wp_map_add_new(&gate.functions, key, sizeof *function);
    pass *own = function ? aligned_alloc(WP_CACHE_LINE, sizeof *own) : NULL;
    if (own) {
        *own = (pass){.function = function, .next = function->passes};
        function->passes = own;
    }
    pthread_mutex_unlock(&wp_filtering_lock);
    bool is_listed = own && wp_map_put(&thread->passes, key, own);
    errno = saved_errno;
    return is_listed ? own : NULL;
}

static pass *find_pass(wp_watched_thread *thread, uint64_t key)
{
    pass *own = thread ? wp_map_get(&thread->passes, key) : NULL;
    return WP_LIKELY(own) || !thread ? own : add_pass(thread, key);
}

static bool is_closed(const gated_function *function)
{
    const wp_watched_region *region = atomic_load(&function->region);
    return region && atomic_load(&region->access) == WP_REGION_CLOSED;
}

static bool is_drained(uintptr_t key)
{
    WP_HOLD(&wp_filtering_lock);
    gated_function *function = wp_map_get(&gate.functions, key);
    if (function && !function->is_drained && is_closed(function)) {
        const pass *open = function->passes;
        while (open && !atomic_load(&open->passed))
            open = open->next;
        function->is_drained = !open;
    }
    return function && function->is_drained;
}

/* Marks each variable that holds the handle as filtered, in the module that holds `code`. */
static void filter_handle(uintptr_t code, uint32_t handle)
{
    wp_loaded_module module;
    size_t size;
    _Atomic uint32_t *variables = wp_module_at(code, &module)
                                      ? wp_elf_section(&module, ".scorep.region.handles", &size)
                                      : NULL;
    if (!variables || !(wp_module_access(&module, (uintptr_t)variables, size) & PF_W))
        return;
    for (size_t i = 0; i < size / sizeof *variables; i++)
        if (WP_PEEK(variables[i]) == handle)
            WP_POKE(variables[i], WP_FILTERED_HANDLE);
}

static bool remove_instrumentation(uint64_t key, uintptr_t code)
{
    if (!is_drained(key))
        return false;
    if (!(key & HANDLE_KEY))
        return wp_patch_around(&gate.patcher, code) != WP_PATCH_LATER;
    filter_handle(code, (uint32_t)key);
    return true;
}

static void note_stop(wp_watched_thread *thread, pass *own, uint64_t key, uintptr_t code)
{
    uint64_t place = wp_hash_word(code << 16, key);
    if (own->stops_until_attempt) {
        own->stops_until_attempt--;
    } else if (!wp_map_get(&thread->unhooked, place)) {
        int saved_errno = errno, cancellation;
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
        if (!remove_instrumentation(key, code) || !wp_map_put(&thread->unhooked, place, own))
            own->stops_until_attempt = STOPS_PER_ATTEMPT;
        pthread_setcancelstate(cancellation, NULL);
        errno = saved_errno;
    }
}

/* NULL if the call stops here. */
static pass *admit(wp_watched_thread *thread, uint64_t key, uintptr_t code)
{
    pass *own = find_pass(thread, key);
    if (!own)
        return NULL;
    /* Either is_drained sees this call, or this call sees that the region is closed. */
    if (!is_closed(own->function)) {
        atomic_fetch_add(&own->passed, 1);
        if (!is_closed(own->function))
            return own;
        atomic_fetch_sub(&own->passed, 1);
    }
    if (WP_PEEK(own->passed))
        own->stopped++;
    else
        note_stop(thread, own, key, code);
    return NULL;
}

/* `code` is 0 if an exit is no occasion to remove anything. */
static bool lets_out(uint64_t key, uintptr_t code)
{
    wp_watched_thread *thread = wp_filtering_this_thread();
    pass *own = find_pass(thread, key);
    if (!own)
        return false;
    if (own->stopped) {
        own->stopped--;
        return false;
    }
    if (WP_PEEK(own->passed)) {
        atomic_store_explicit(&own->passed, WP_PEEK(own->passed) - 1, memory_order_release);
        return true;
    }
    /* Its enter may have come before the gate did. */
    if (!is_closed(own->function))
        return true;
    if (code)
        note_stop(thread, own, key, code);
    return false;
}

static void enter_by_address(void *function, void *call_site)
{
    wp_watched_thread *thread = wp_filtering_this_thread();
    pass *own = admit(thread, (uintptr_t)function, (uintptr_t)__builtin_return_address(0) - 1);
    if (!own)
        return;
    pass *outer = thread->entering;
    thread->entering = own;
    ((address_hook *)gate.enter_address)(function, call_site);
    thread->entering = outer;
}

static void exit_by_address(void *function, void *call_site)
{
    if (lets_out((uintptr_t)function, wp_code_of_hook((uintptr_t)function, (uintptr_t)call_site,
                                                      (uintptr_t)__builtin_return_address(0))))
        ((address_hook *)gate.exit_address)(function, call_site);
}

static void enter_by_handle(uint32_t handle)
{
    wp_watched_thread *thread = wp_filtering_this_thread();
    pass *own = admit(thread, HANDLE_KEY | handle, (uintptr_t)__builtin_return_address(0) - 1);
    if (!own)
        return;
    pass *outer = thread->entering;
    thread->entering = own;
    ((handle_hook *)gate.enter_handle)(handle);
    thread->entering = outer;
}

static void exit_by_handle(uint32_t handle)
{
    if (lets_out(HANDLE_KEY | handle, 0))
        ((handle_hook *)gate.exit_handle)(handle);
}

void wp_gate_note_enter(wp_watched_thread *thread, wp_watched_region *region)
{
    if (!thread->entering) {
        __typeof__(WP_PEEK(region->access)) open = WP_REGION_OPEN;
        if (WP_PEEK(region->access) == open)
            atomic_compare_exchange_strong(&region->access, &open, WP_REGION_UNGATED);
    } else if (!WP_PEEK(thread->entering->function->region)) {
        atomic_store(&thread->entering->function->region, region);
        atomic_store(&gate.is_used, true);
    }
}

bool wp_gate_is_used(void)
{
    return atomic_load(&gate.is_used);
}

void wp_gate_forget_calls(wp_watched_thread *thread)
{
    size_t cursor = 0;
    for (pass *own; (own = wp_map_next(&thread->passes, &cursor));) {
        own->stopped = 0;
        atomic_store(&own->passed, 0);
    }
    thread->entering = NULL;
}

typedef struct {
    const char *name;
    void *gate, **original;
    void *found;
} hook;

/* A static Score-P lies in the program, which need not export it. */
static bool find_hook(hook *wanted)
{
    wanted->found = dlsym(RTLD_DEFAULT, wanted->name);
    wp_loaded_module program;
    if (!wanted->found || wp_is_in_c_library(wanted->found))
        wanted->found = wp_module_at(getauxval(AT_ENTRY), &program)
                            ? wp_elf_function(&program, wanted->name)
                            : NULL;
    return wanted->found;
}

/* A gate at the exit alone passes everything, so the exit goes first. */
static bool divert(const hook *enter, const hook *leave, wp_error *cause)
{
    if (wp_detour(leave->found, leave->gate, leave->original, cause))
        return wp_detour(enter->found, enter->gate, enter->original, cause);
    *leave->original = leave->found;
    *enter->original = enter->found;
    if (wp_redirect_imports(leave->name, leave->gate, cause))
        wp_redirect_imports(enter->name, enter->gate, cause);
    return false;
}

void wp_gate_install(wp_error *cause)
{
    wp_fail(cause, "the program has hooks of an unknown kind, or a static Score-P and no symbols");
    hook enter = {"scorep_plugin_enter_region", (void *)enter_by_handle, &gate.enter_handle};
    hook leave = {"scorep_plugin_exit_region", (void *)exit_by_handle, &gate.exit_handle};
    if (find_hook(&enter) && find_hook(&leave))
        divert(&enter, &leave, cause);

    enter = (hook){"__cyg_profile_func_enter", (void *)enter_by_address, &gate.enter_address};
    leave = (hook){"__cyg_profile_func_exit", (void *)exit_by_address, &gate.exit_address};
    if (find_hook(&enter) && find_hook(&leave)) {
        bool is_detoured = divert(&enter, &leave, cause);
        gate.patcher = (wp_patcher){{(uintptr_t)(is_detoured ? enter.found : enter.gate),
                                     (uintptr_t)(is_detoured ? leave.found : leave.gate)},
                                    is_drained};
    }
    dlerror();
}
