#include "code/modules.h"

#include "base/compiler.h"
#include "base/pages.h"

typedef struct {
    WP_ARRAY(wp_loaded_module) modules;
    unsigned long long changes;
} listing;

static int list_module(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    listing *list = context;
    list->changes = object->dlpi_adds + object->dlpi_subs;
    wp_loaded_module *module = WP_PAGED_ADD(list->modules);
    if (module)
        *module = wp_module_of(object);
    return !module;
}

bool wp_modules_list(wp_modules *modules)
{
    listing list = {0};
    bool is_whole = dl_iterate_phdr(list_module, &list) == 0;
    *modules = (wp_modules){list.modules.items, list.modules.items + list.modules.count,
                            list.changes, list.modules.capacity * sizeof(wp_loaded_module)};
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
static int examine_all(struct dl_phdr_info *program, size_t size, void *context)
{
    (void)program, (void)size;
    examination *work = context;
    wp_modules modules;
    work->is_done = wp_modules_list(&modules);
    if (work->is_done) {
        work->examine(&modules, work->context);
        wp_modules_release(&modules);
    }
    return 1;
}

bool wp_modules_examine(void (*examine)(const wp_modules *modules, void *context), void *context)
{
    examination work = {examine, context};
    dl_iterate_phdr(examine_all, &work);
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

void *wp_modules_symbol_after(const wp_modules *modules, const wp_loaded_module *module,
                              const char *name)
{
    void *symbol = NULL;
    while (!symbol && ++module < modules->end)
        symbol = wp_module_symbol(module, name);
    return symbol;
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
    const wp_loaded_module **item = module ? WP_PAGED_ADD(scope->order) : NULL;
    if (item)
        *item = module;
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
