#include "preload/symbols.h"

#include "preload/diverted.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

typedef WP_ARRAY(char *) path_list;

static Dl_info describe(const void *address)
{
    Dl_info info = {.dli_fname = "an unknown file"};
    dladdr(address, &info);
    return info;
}

const char *wp_object_path(const void *address)
{
    return describe(address).dli_fname;
}

static bool is_ours(const void *address)
{
    return describe(address).dli_fbase == describe((const void *)is_ours).dli_fbase;
}

bool wp_is_first_definition(const char *name)
{
    return is_ours(dlsym(RTLD_DEFAULT, name));
}

void *wp_symbol_in(const char *library, const char *name)
{
    void *handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
    if (!handle)
        return NULL;
    void *symbol = wp_undiverted(dlsym(handle, name));
    /* A library that we will jump into has to stay loaded. */
    if (!symbol)
        dlclose(handle);
    return symbol;
}

/* The loader holds a lock during this, so the libraries are opened afterwards. */
static void list_later_libraries(const wp_modules *modules, void *paths)
{
    for (const wp_loaded_module *library = modules->own + 1; library < modules->end; library++)
        WP_ARRAY_PUSH(*(path_list *)paths, strdup(library->path));
}

static void *search_all(const char *name)
{
    path_list paths = {0};
    wp_modules_examine(list_later_libraries, &paths);
    void *found = NULL;
    for (size_t i = 0; i < paths.count; i++) {
        if (!found && paths.items[i])
            found = wp_symbol_in(paths.items[i], name);
        if (found && is_ours(found))
            found = NULL;
        free(paths.items[i]);
    }
    free(paths.items);
    return found;
}

void *wp_next_global_symbol(const char *name)
{
    return wp_undiverted(dlsym(RTLD_NEXT, name));
}

void *wp_next_symbol(const char *name)
{
    void *symbol = wp_next_global_symbol(name);
    if (!symbol)
        symbol = search_all(name);
    /* The program may ask dlerror about a call of its own. */
    dlerror();
    return symbol;
}
