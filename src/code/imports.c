#include "code/imports.h"

#include "code/module.h"

#include <errno.h>
#include <string.h>

typedef struct {
    const char *symbol;
    void *gate;
    wp_loaded_module module;
    int cause;
} request;

static void redirect_slot(const char *name, void **slot, void *context)
{
    request *wanted = context;
    if (strcmp(name, wanted->symbol) == 0 && !wp_module_bind(&wanted->module, slot, wanted->gate) &&
        errno != EBUSY)
        wanted->cause = errno;
}

static int redirect_object(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    request *wanted = context;
    wanted->module = wp_module_of(object);
    wp_module_visit_imports(&wanted->module, redirect_slot, wanted);
    return wanted->cause;
}

bool wp_redirect_imports(const char *symbol, void *gate, wp_error *error)
{
    int cause = dl_iterate_phdr(redirect_object, &(request){symbol, gate});
    return !cause || wp_fail(error, "cannot redirect %s: %s", symbol, strerror(cause));
}

static int find_need(struct dl_phdr_info *object, size_t size, void *symbol)
{
    (void)size;
    wp_loaded_module module = wp_module_of(object);
    return wp_module_imports(&module, symbol) && !wp_module_symbol(&module, symbol);
}

bool wp_is_imported(const char *symbol)
{
    return dl_iterate_phdr(find_need, (void *)symbol);
}
