#include "preload/wattpath/next.h"

#include "code/module.h"

typedef struct {
    const char *name;
    bool is_behind;
    void *found;
} search;

/* A library that was opened later has the C library before it. */
static bool defines(const wp_loaded_module *module, void *context)
{
    search *wanted = context;
    if (wp_module_holds(module, (const void *)defines)) {
        wanted->is_behind = true;
        return false;
    }
    void *found = wp_module_symbol(module, wanted->name);
    wanted->found = found ? found : wanted->found;
    return found && wanted->is_behind;
}

void *wp_find_next(_Atomic(void *) *next, const char *name)
{
    search wanted = {name};
    wp_find_module(defines, &wanted);
    WP_POKE(*next, wanted.found);
    return wanted.found;
}
