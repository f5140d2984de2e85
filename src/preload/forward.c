/* Finds the program's MPI on its first call, and loads the back end for it. */
#include "preload/forward.h"

#include "base/files.h"
#include "base/log.h"
#include "base/scoped.h"
#include "code/loaded.h"
#include "generated/backends.h"
#include "os/launcher.h"
#include "preload/dummy_mpi.h"
#include "preload/start.h"
#include "preload/symbols.h"

#include <dlfcn.h>
#include <errno.h>
#include <libgen.h>
#include <pthread.h>

/* Every MPI has it, and no tool wraps it. */
#define LANDMARK "PMPI_Initialized"

_Atomic(const wp_backend *) wp_loaded_backend;

static const struct {
    const char *soname, *file;
} backends[] = {WP_BACKENDS};

static const char *backend_for(const void *landmark)
{
    for (size_t i = 0; landmark && i < WP_COUNT_OF(backends); i++)
        if (wp_symbol_in(backends[i].soname, LANDMARK) == landmark)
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

static void load_backend(void)
{
    if (!wp_library_measures())
        return;
    wp_error error;
    const wp_backend *backend = open_backend(wp_next_symbol(LANDMARK), &error);
    if (!backend) {
        if (wp_launch_speaks())
            wp_warn("MPI is not measured: %s", error.text);
        return;
    }
    for (int call = 0; call < WP_CALL_COUNT; call++) {
        void *next = backend->wrappers[call] ? wp_next_mpi_symbol(wp_calls[call].name) : NULL;
        backend->next[call] = wp_is_in_dummy_mpi(next) ? NULL : (wp_entry_point)next;
    }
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

wp_entry_point wp_resolve_symbol(wp_call_slot *slot, const char *name)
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

wp_entry_point wp_resolve_dummy(wp_call_slot *slot, const char *name)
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

wp_entry_point wp_resolve_call(wp_call_slot *slot, wp_call_id call)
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

bool wp_binding_open(wp_binding *outer, wp_call_id call, const void *caller)
{
    if (!find_backend() || wp_binding_awaits(call))
        return false;
    *outer = wp_open_binding;
    wp_open_binding = (wp_binding){caller, call};
    return true;
}

void wp_binding_close(const wp_binding *outer)
{
    wp_binding unanswered = wp_open_binding;
    if (WP_UNLIKELY(unanswered.caller))
        find_backend()->count(unanswered.call, unanswered.caller);
    wp_open_binding = *outer;
}
