/*
 * Binds the callers of a dummy MPI straight to it, as the loader would have without this library.
 * A forwarder cannot tell its callers apart: that would cost every call, and a tail call leaves no
 * return address to go by.
 */
#include "base/compiler.h"
#include "base/modules.h"
#include "library/dummy_mpi.h"
#include "library/symbols.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

/* The loader runs one constructor at a time, and only constructors get here. */
static struct {
    bool is_started, has_dummy;
    unsigned long long loads; /* as the loader counts them */
    void (*next_hook)(void);
} seen;

static void rebind_import(const char *name, void **slot, void *context)
{
    wp_local_scope *work = context;
    if ((strncmp(name, "MPI", 3) != 0 && strncmp(name, "mpi_", 4) != 0) ||
        !wp_module_symbol(wp_modules_at(work->modules, &seen), name))
        return;
    const void *forwarder = dlsym(RTLD_DEFAULT, name);
    const wp_loaded_module *first = wp_modules_at(work->modules, forwarder);
    if (!first || !wp_module_symbol(first, "wp_runtime"))
        return;
    const wp_loaded_module *local = wp_local_scope_find(work, name);
    const wp_loaded_module *global = wp_modules_at(work->modules, dlsym(RTLD_NEXT, name));
    bool came_later = local && global > work->caller && global > local;
    const wp_loaded_module *meant = global && !came_later ? global : local;
    if (!meant || !wp_is_dummy_mpi(meant))
        return;
    /* A slot that is still unbound may be that of a module with RTLD_DEEPBIND. */
    bool is_unbound = wp_module_holds(work->caller, *slot) && (!local || wp_is_dummy_mpi(local));
    if (*slot != forwarder && !is_unbound)
        return;
    /* Nothing else keeps a library loaded that the caller does not depend on. */
    if (meant != local)
        wp_symbol_in(meant->path, name);
    wp_module_bind(work->caller, slot, wp_module_symbol(meant, name));
}

static void rebind_from(size_t first)
{
    wp_modules modules;
    if (!wp_modules_list(&modules))
        return;
    for (const wp_loaded_module *caller = modules.first + first; caller < modules.end; caller++) {
        wp_local_scope scope = {&modules, caller};
        if (!wp_module_symbol(caller, "wp_runtime"))
            wp_module_visit_imports(caller, rebind_import, &scope);
        wp_local_scope_release(&scope);
    }
    wp_modules_release(&modules);
    dlerror();
}

typedef struct {
    size_t count, new_count;
} census;

static int count_module(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    census *modules = context;
    if (modules->count++ == 0) {
        modules->new_count = (size_t)(object->dlpi_adds - seen.loads);
        seen.loads = object->dlpi_adds;
    }
    return !modules->new_count;
}

static int look_for_dummy(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    size_t *to_skip = context;
    if (*to_skip) {
        --*to_skip;
        return 0;
    }
    wp_loaded_module module = wp_module_of(object);
    return wp_is_dummy_mpi(&module);
}

/* Without a dummy, this only reads a few words of each new module. */
static void examine_new_modules(void)
{
    int saved_errno = errno;
    census modules = {0};
    dl_iterate_phdr(count_module, &modules);
    size_t first = modules.count - WP_MIN(modules.new_count, modules.count);
    if (modules.new_count && !seen.has_dummy)
        seen.has_dummy = dl_iterate_phdr(look_for_dummy, &(size_t){first});
    if (modules.new_count && seen.has_dummy)
        rebind_from(first);
    errno = saved_errno;
}

/*
 * The start-up code of a library calls gprof's hook, if the process has one: after all that dlopen
 * loads is relocated, and before the library's constructors. Standing before dlopen instead would
 * change whose search path it uses.
 */
WP_EXPORT void wp_library_starts(void) __asm__("__gmon_start__");
void wp_library_starts(void)
{
    if (!seen.is_started)
        return;
    examine_new_modules();
    if (seen.next_hook)
        seen.next_hook();
}

static __attribute__((constructor(102))) void start_with_program(void)
{
    seen.next_hook = (void (*)(void))dlsym(RTLD_NEXT, "__gmon_start__");
    dlerror();
    examine_new_modules();
    seen.is_started = true;
}
