#include "code/imports.h"

#include "code/module.h"

#include <errno.h>
#include <string.h>

typedef struct {
    const char *symbol;
    void *gate;
    int cause;
} redirection;

static bool fails_to_redirect(const wp_loaded_module *module, void *context)
{
    redirection *wanted = context;
    for (wp_import import = {0}; wp_module_next_import(module, &import);)
        if (strcmp(import.name, wanted->symbol) == 0 &&
            !wp_module_bind(module, import.slot, wanted->gate) && errno != EBUSY)
            wanted->cause = errno;
    return wanted->cause;
}

bool wp_redirect_imports(const char *symbol, void *gate, wp_error *error)
{
    redirection wanted = {symbol, gate};
    return !wp_find_module(fails_to_redirect, &wanted) ||
           wp_fail(error, "cannot redirect %s: %s", symbol, strerror(wanted.cause));
}

static bool needs(const wp_loaded_module *module, void *symbol)
{
    return wp_module_imports(module, symbol) && !wp_module_symbol(module, symbol);
}

bool wp_is_imported(const char *symbol)
{
    return wp_find_module(needs, (void *)symbol);
}
