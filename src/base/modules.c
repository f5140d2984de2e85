#include "base/modules.h"

#include "base/array.h"
#include "base/compiler.h"

#include <stdlib.h>

typedef WP_ARRAY(wp_loaded_module) module_array;

typedef struct {
    void (*examine)(const wp_modules *modules, void *context);
    void *context;
    bool is_done;
} examination;

static int list_module(struct dl_phdr_info *object, size_t size, void *array)
{
    (void)size;
    wp_loaded_module *module = WP_ARRAY_ADD(*(module_array *)array);
    if (module)
        *module = wp_module_of(object);
    return !module;
}

/* The loader holds a recursive lock on its list during this. */
static int examine_all(struct dl_phdr_info *program, size_t size, void *context)
{
    (void)size;
    examination *work = context;
    module_array array = {0};
    work->is_done = dl_iterate_phdr(list_module, &array) == 0;
    if (work->is_done)
        work->examine(&(wp_modules){array.items, array.items + array.count,
                                    program->dlpi_adds + program->dlpi_subs},
                      work->context);
    free(array.items);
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
    for (const wp_loaded_module *module = modules->first; module < modules->end; module++)
        if (wp_module_holds(module, address))
            return module;
    return NULL;
}

static const wp_loaded_module *find_named(const wp_modules *modules, const char *name)
{
    for (const wp_loaded_module *module = modules->first; module < modules->end; module++)
        if (wp_module_is_named(module, name))
            return module;
    return NULL;
}

/* Those that were loaded together follow each other, up to the last that any of them needs. */
static const wp_loaded_module *end_of_load(const wp_modules *modules, const wp_loaded_module *root)
{
    const wp_loaded_module *last = root;
    const char *name;
    for (const wp_loaded_module *module = root; module <= last; module++)
        for (size_t i = 0; (name = wp_module_dependency(module, i)); i++) {
            const wp_loaded_module *needed = find_named(modules, name);
            last = needed && needed > last ? needed : last;
        }
    return last + 1;
}

const wp_loaded_module *wp_modules_end_of_start(const wp_modules *modules)
{
    return end_of_load(modules, modules->first);
}

static const wp_loaded_module *root_of(const wp_modules *modules, const wp_loaded_module *module)
{
    const wp_loaded_module *root = modules->first;
    for (const wp_loaded_module *end; (end = end_of_load(modules, root)) <= module;)
        root = end;
    return root;
}

static void enqueue(const wp_loaded_module **queue, size_t *count, const wp_loaded_module *module)
{
    for (size_t i = 0; i < *count; i++)
        if (queue[i] == module)
            return;
    if (module)
        queue[(*count)++] = module;
}

const wp_loaded_module *wp_modules_local_definer(const wp_modules *modules,
                                                 const wp_loaded_module *caller, const char *name)
{
    const wp_loaded_module **queue =
        calloc((size_t)(modules->end - modules->first), sizeof(void *));
    const wp_loaded_module *found = NULL;
    size_t count = 0;
    if (queue)
        enqueue(queue, &count, root_of(modules, caller));
    for (size_t next = 0; !found && next < count; next++) {
        if (wp_module_symbol(queue[next], name))
            found = queue[next];
        const char *needed;
        for (size_t i = 0; (needed = wp_module_dependency(queue[next], i)); i++)
            enqueue(queue, &count, find_named(modules, needed));
    }
    free(queue);
    return found;
}
