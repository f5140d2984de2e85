/*
 * Binds the callers of a dummy MPI straight to it, as the loader would have without this library.
 * A forwarder cannot tell its callers apart: that would cost every call, and a tail call leaves no
 * return address to go by.
 */
#include "base/array.h"
#include "base/compiler.h"
#include "library/dummy_mpi.h"
#include "library/symbols.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

typedef WP_ARRAY(wp_loaded_module) module_list; /* in the order of loading */

/* The loader runs one constructor at a time, and only constructors get here. */
static struct {
    bool is_started, has_dummy;
    unsigned long long loads; /* as the loader counts them */
    void (*next_hook)(void);
} seen;

typedef struct {
    module_list modules;
    const wp_loaded_module *caller;
    const wp_loaded_module **scope; /* where the caller looks after the global scope, in order */
    size_t scope_count;
} rebinding;

static const wp_loaded_module *module_at(const module_list *modules, const void *address)
{
    for (size_t i = 0; address && i < modules->count; i++)
        if (wp_module_holds(&modules->items[i], address))
            return &modules->items[i];
    return NULL;
}

static bool depends_on(const wp_loaded_module *module, const wp_loaded_module *library)
{
    const char *name;
    for (size_t i = 0; (name = wp_module_dependency(module, i)); i++)
        if (wp_module_is_named(library, name))
            return true;
    return false;
}

static void add_to_scope(rebinding *work, const char *name)
{
    for (size_t i = 0; i < work->scope_count; i++)
        if (wp_module_is_named(work->scope[i], name))
            return;
    for (size_t i = 0; i < work->modules.count; i++)
        if (wp_module_is_named(&work->modules.items[i], name)) {
            work->scope[work->scope_count++] = &work->modules.items[i];
            return;
        }
}

/* That is the module whose opening brought the caller in, and its dependencies, breadth first. */
static void list_scope(rebinding *work)
{
    const wp_loaded_module *root = work->caller;
    for (const wp_loaded_module *earlier = root; earlier > work->modules.items;)
        if (depends_on(--earlier, root))
            root = earlier;
    work->scope[work->scope_count++] = root;
    const char *name;
    for (size_t k = 0; k < work->scope_count; k++)
        for (size_t i = 0; (name = wp_module_dependency(work->scope[k], i)); i++)
            add_to_scope(work, name);
}

static const wp_loaded_module *local_definer(rebinding *work, const char *name)
{
    if (!work->scope_count)
        list_scope(work);
    for (size_t i = 0; i < work->scope_count; i++)
        if (wp_module_symbol(work->scope[i], name))
            return work->scope[i];
    return NULL;
}

static void rebind_import(const char *name, void **slot, void *context)
{
    rebinding *work = context;
    if ((strncmp(name, "MPI", 3) != 0 && strncmp(name, "mpi_", 4) != 0) ||
        !wp_module_symbol(module_at(&work->modules, &seen), name))
        return;
    const void *forwarder = dlsym(RTLD_DEFAULT, name);
    const wp_loaded_module *first = module_at(&work->modules, forwarder);
    if (!first || !wp_module_symbol(first, "wp_runtime"))
        return;
    const wp_loaded_module *local = local_definer(work, name);
    const wp_loaded_module *global = module_at(&work->modules, dlsym(RTLD_NEXT, name));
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

static int list_module(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    wp_loaded_module *module = WP_ARRAY_ADD(*(module_list *)context);
    if (module)
        *module = wp_module_of(object);
    return !module;
}

static void rebind_from(size_t first)
{
    rebinding work = {0};
    if (dl_iterate_phdr(list_module, &work.modules) == 0)
        work.scope = calloc(work.modules.count, sizeof(void *));
    for (size_t i = first; work.scope && i < work.modules.count; i++) {
        work.caller = &work.modules.items[i];
        work.scope_count = 0;
        if (!wp_module_symbol(work.caller, "wp_runtime"))
            wp_module_visit_imports(work.caller, rebind_import, &work);
    }
    free(work.scope);
    free(work.modules.items);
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
