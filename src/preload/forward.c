/* Finds the program's MPI on its first call, and loads the back end for it. */
#include "preload/forward.h"

#include "base/files.h"
#include "base/log.h"
#include "base/scoped.h"
#include "code/loaded.h"
#include "generated/backends.h"
#include "job/job.h"
#include "launch/launcher.h"
#include "os/run_reason.h"
#include "preload/diverted.h"
#include "preload/dummy_mpi.h"
#include "preload/start.h"
#include "preload/symbols.h"
#include "preload/unseen_mpi.h"

#include <dlfcn.h>
#include <errno.h>
#include <libgen.h>
#include <pthread.h>
#include <stdio.h>

_Atomic(const wp_backend *) wp_loaded_backend;

static const struct {
    const char *soname, *file;
} backends[] = {WP_BACKENDS};

/* Tells the MPI that it is for from another in the same process. */
static const void *measured_init;

bool wp_has_backend_for(const wp_loaded_module *mpi)
{
    for (size_t i = 0; i < WP_COUNT_OF(backends); i++)
        if (wp_module_is_named(mpi, backends[i].soname))
            return true;
    return false;
}

static const char *backend_for(const void *landmark)
{
    for (size_t i = 0; landmark && i < WP_COUNT_OF(backends); i++)
        if (wp_symbol_in(backends[i].soname, WP_MPI_LANDMARK) == landmark)
            return backends[i].file;
    return NULL;
}

static const wp_backend *open_backend(const void *landmark, wp_error *error)
{
    const char *file = backend_for(landmark);
    if (!file) {
        wp_fail(error,
                "this program's MPI is %s, but wattpath was built for" WP_BACKEND_SONAMES
                ". Build it again with that MPI's mpicc on the PATH",
                landmark ? wp_object_path(landmark) : "not a shared library");
        return NULL;
    }
    wp_loaded_file self;
    char path[PATH_MAX];
    if (!wp_loaded_file_at(backends, &self) ||
        !wp_path(path, "%s/wattpath/%s", dirname(self.path), file)) {
        wp_fail(error, "cannot find %s", file);
        return NULL;
    }
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    const wp_backend *backend = library ? dlsym(library, WP_BACKEND_SYMBOL) : NULL;
    if (!backend)
        wp_fail(error, "%s", dlerror());
    return backend;
}

typedef struct {
    char text[64];
} profiled_name;

static profiled_name profiled_name_of(wp_call_id call)
{
    profiled_name name;
    snprintf(name.text, sizeof name.text, "P%s", wp_calls[call].name);
    return name;
}

static wp_entry_point find_next(const wp_loaded_module *mpi, wp_call_id call)
{
    void *next = wp_next_mpi_symbol(wp_calls[call].name);
    void *profiled = wp_undiverted(wp_module_symbol(mpi, profiled_name_of(call).text));
    if (next == profiled || wp_is_in_dummy_mpi(next))
        return (wp_entry_point)profiled;
    if (!next)
        return NULL;
    wp_onward[call] =
        (wp_onward_call){(wp_entry_point)next, (wp_entry_point)(profiled ? profiled : next)};
    return wp_onward_entries[call];
}

/* Now, since a later search might find another MPI that the program has opened meanwhile. */
static void bind_own_calls(const wp_backend *backend)
{
    wp_loaded_module module, own;
    if (!wp_module_at((uintptr_t)backend, &module) || !wp_module_at((uintptr_t)backends, &own))
        return;
    for (wp_import import = {0}; wp_module_next_import(&module, &import);) {
        bool is_ours = *import.name == 'P' && wp_module_holds(&own, *import.slot);
        void *function = is_ours ? wp_next_mpi_symbol(import.name) : NULL;
        if (function && !wp_is_in_dummy_mpi(function))
            wp_module_bind(&module, import.slot, function);
    }
}

static void load_backend(void)
{
    if (!wp_library_measures())
        return;
    wp_error error;
    wp_loaded_module mpi;
    const void *landmark = wp_next_symbol(WP_MPI_LANDMARK);
    const wp_backend *backend = open_backend(landmark, &error);
    if (!backend || !wp_module_at((uintptr_t)landmark, &mpi)) {
        wp_mpi_is_accounted_for();
        if (!backend && wp_launch_speaks())
            wp_warn_unmeasured("MPI is not measured: %s", error.text);
        return;
    }
    for (int call = 0; call < WP_CALL_COUNT; call++)
        backend->next[call] = backend->wrappers[call] ? find_next(&mpi, call) : NULL;
    bind_own_calls(backend);
    measured_init = wp_undiverted(wp_module_symbol(&mpi, "MPI_Init"));
    wp_this_job.find_bypass = wp_find_bypass;
    atomic_store(&wp_loaded_backend, backend);
}

static const wp_backend *find_backend(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!WP_PEEK(wp_loaded_backend)) {
        int saved_errno = errno;
        pthread_once(&once, load_backend);
        errno = saved_errno;
    }
    return atomic_load(&wp_loaded_backend);
}

/* Only a program that looks for MPI at run time can call a function that no library has. */
static int fail_call(void)
{
    return 1;
}

WP_OWN_WORK wp_entry_point wp_resolve_symbol(wp_call_slot *slot, const char *name)
{
    int saved_errno = errno;
    wp_entry_point function = (wp_entry_point)wp_next_mpi_symbol(name);
    errno = saved_errno;
    if (!function) {
        wp_warn("the program has called %s, which none of its libraries defines", name);
        return (wp_entry_point)fail_call;
    }
    atomic_store(slot, function);
    return function;
}

WP_OWN_WORK wp_entry_point wp_resolve_dummy(wp_call_slot *slot, const char *name)
{
    WP_KEEP_ERRNO;
    void *next = wp_next_mpi_symbol(name);
    wp_entry_point dummy = wp_is_in_dummy_mpi(next) ? (wp_entry_point)next : NULL;
    /* Unless the dummy is global, the next caller may be that of a real MPI. */
    if (dummy && next == dlsym(RTLD_NEXT, name))
        atomic_store(slot, dummy);
    dlerror();
    return dummy;
}

WP_OWN_WORK wp_entry_point wp_resolve_call(wp_call_slot *slot, wp_call_id call)
{
    wp_entry_point dummy = wp_resolve_dummy(slot, wp_calls[call].name);
    if (dummy)
        return dummy;
    const wp_backend *backend = find_backend();
    if (!backend || !backend->next[call])
        return wp_resolve_symbol(slot, wp_calls[call].name);
    atomic_store(slot, backend->wrappers[call]);
    return backend->wrappers[call];
}

static wp_entry_point measure_past_tools(const wp_backend *backend, wp_call_id call)
{
    wp_skip_tools(call);
    return backend->wrappers[call];
}

wp_entry_point wp_route_bound(wp_call_id call, wp_entry_point unmeasured)
{
    const wp_backend *backend = atomic_load(&wp_loaded_backend);
    return backend->next[call] ? measure_past_tools(backend, call) : unmeasured;
}

/* Whether calls by this name may be the program's. A tool in front asks the queries for it. */
static bool is_worth_a_look(wp_call_id call)
{
    WP_KEEP_ERRNO;
    return wp_is_first_definition(profiled_name_of(call).text) &&
           !(wp_is_query(call) && wp_is_first_definition(wp_calls[call].name));
}

wp_entry_point wp_route_profiled(wp_call_slot *slot, wp_call_id call, wp_origin origin)
{
    static wp_call_slot functions[WP_CALL_COUNT];
    wp_entry_point function = WP_SLOT(functions[call]);
    if (WP_UNLIKELY(!function)) {
        const profiled_name name = profiled_name_of(call);
        if (!is_worth_a_look(call))
            return wp_resolve_symbol(slot, name.text);
        function = wp_resolve_symbol(&functions[call], name.text);
    }
    const wp_backend *backend = wp_is_programs_call(origin) ? find_backend() : NULL;
    if (!backend || !backend->next[call])
        return function;
    wp_note_tool_in_front();
    return measure_past_tools(backend, call);
}

wp_entry_point wp_route_direct(wp_call_id call, wp_origin origin)
{
    bool is_wanted = wp_binding_awaits(wp_calls[call].plain) || wp_is_programs_call(origin);
    const wp_backend *backend = is_wanted ? find_backend() : NULL;
    if (!backend || WP_PEEK(wp_diverted[WP_MPI_Init].function) != measured_init ||
        !backend->next[call])
        return (wp_entry_point)wp_diverted[call].function;
    wp_note_tool_in_front();
    return measure_past_tools(backend, call);
}

bool wp_binding_open(wp_binding *outer, wp_call_id call, const void *caller)
{
    if (!find_backend() || wp_binding_awaits(call))
        return false;
    *outer = wp_open_binding;
    wp_open_binding = (wp_binding){caller, call, outer};
    return true;
}

void wp_binding_close(const wp_binding *outer)
{
    wp_binding unanswered = wp_open_binding;
    if (WP_UNLIKELY(unanswered.caller))
        find_backend()->count(unanswered.call, unanswered.caller);
    wp_open_binding = *outer;
}
