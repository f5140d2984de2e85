#include "code/modules.h"

#include "base/pages.h"

typedef WP_ARRAY(wp_loaded_module) module_array;

static bool fails_to_add(const wp_loaded_module *module, void *list)
{
    return !WP_PAGED_PUSH(*(module_array *)list, *module);
}

static int count_changes(struct dl_phdr_info *program, size_t size, void *context)
{
    (void)size;
    wp_modules *modules = context;
    modules->loads = program->dlpi_adds;
    modules->changes = program->dlpi_adds + program->dlpi_subs;
    return 1;
}

WP_OWN_WORK unsigned long long wp_count_loads(void)
{
    wp_modules modules = {0};
    dl_iterate_phdr(count_changes, &modules);
    return modules.loads;
}

WP_OWN_WORK unsigned long long wp_count_unloads(void)
{
    wp_modules modules = {0};
    dl_iterate_phdr(count_changes, &modules);
    return modules.changes - modules.loads;
}

bool wp_modules_list(wp_modules *modules)
{
    module_array list = {0};
    bool is_whole = !wp_find_module(fails_to_add, &list);
    *modules =
        (wp_modules){list.items, list.items + list.count, NULL, list.capacity * sizeof *list.items};
    dl_iterate_phdr(count_changes, modules);
    modules->own = wp_modules_at(modules, (const void *)wp_modules_list);
    if (!is_whole)
        wp_modules_release(modules);
    return is_whole;
}

void wp_modules_release(const wp_modules *modules)
{
    wp_pages_give_back((void *)modules->first, modules->bytes);
}

typedef struct {
    void (*examine)(const wp_modules *modules, void *context);
    void *context;
    bool is_done;
} examination;

/* The loader holds a recursive lock on its list during this. */
static bool examine_all(const wp_loaded_module *program, void *context)
{
    (void)program;
    examination *work = context;
    wp_modules modules;
    work->is_done = wp_modules_list(&modules);
    if (work->is_done) {
        work->examine(&modules, work->context);
        wp_modules_release(&modules);
    }
    return true;
}

bool wp_modules_examine(void (*examine)(const wp_modules *modules, void *context), void *context)
{
    examination work = {examine, context};
    wp_find_module(examine_all, &work);
    return work.is_done;
}

const wp_loaded_module *wp_modules_at(const wp_modules *modules, const void *address)
{
    for (const wp_loaded_module *module = modules->first; address && module < modules->end;
         module++)
        if (wp_module_holds(module, address))
            return module;
    return NULL;
}

const wp_loaded_module *wp_first_to_define(const wp_loaded_module *module,
                                           const wp_loaded_module *end, const char *name)
{
    while (module < end && !wp_module_symbol(module, name))
        module++;
    return module < end ? module : NULL;
}

static const wp_loaded_module *find_named(const wp_modules *modules, const char *name)
{
    for (const wp_loaded_module *module = modules->first; module < modules->end; module++)
        if (wp_module_is_named(module, name))
            return module;
    return NULL;
}

/* They follow each other, up to the last that any of them needs. */
static size_t count_at_start(const wp_modules *modules)
{
    const wp_loaded_module *last = modules->first;
    const char *name;
    for (const wp_loaded_module *module = modules->first; module <= last; module++)
        for (size_t i = 0; (name = wp_module_dependency(module, i)); i++) {
            const wp_loaded_module *needed = find_named(modules, name);
            last = needed && needed > last ? needed : last;
        }
    return (size_t)(last + 1 - modules->first);
}

const wp_loaded_module *wp_modules_end_of_start(const wp_modules *modules)
{
    static _Atomic size_t count;
    if (!count)
        count = count_at_start(modules);
    return modules->first + count;
}

static void add_to_scope(wp_local_scope *scope, const wp_loaded_module *module)
{
    for (size_t i = 0; i < scope->order.count; i++)
        if (scope->order.items[i] == module)
            return;
    if (module)
        WP_PAGED_PUSH(scope->order, module);
}

static void fill_scope(wp_local_scope *scope)
{
    const wp_loaded_module *root = scope->caller;
    for (const wp_loaded_module *earlier = root; earlier > scope->modules->first;)
        if (wp_module_depends_on(--earlier, root))
            root = earlier;
    add_to_scope(scope, root);
    const char *name;
    for (size_t k = 0; k < scope->order.count; k++)
        for (size_t i = 0; (name = wp_module_dependency(scope->order.items[k], i)); i++)
            add_to_scope(scope, find_named(scope->modules, name));
}

const wp_loaded_module *wp_local_scope_find(wp_local_scope *scope, const char *name)
{
    if (!scope->order.count)
        fill_scope(scope);
    for (size_t i = 0; i < scope->order.count; i++)
        if (wp_module_symbol(scope->order.items[i], name))
            return scope->order.items[i];
    return NULL;
}

void wp_local_scope_release(wp_local_scope *scope)
{
    WP_PAGED_RELEASE(scope->order);
}

const wp_loaded_module *wp_global_or_local(const wp_loaded_module *caller, bool is_lazy,
                                           const wp_loaded_module *global,
                                           const wp_loaded_module *local)
{
    bool came_too_late = !is_lazy && local && global > caller && global > local;
    return global && !came_too_late ? global : local;
}
