#include "code/symbols/demangle.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *__cxa_demangle(const char *name, char *buffer, size_t *length, int *status);

#define MODULE_MARK "_MOD_"

static const char *end_of_module(const char *symbol)
{
    return strncmp(symbol, "__", 2) == 0 ? strstr(symbol + 2, MODULE_MARK) : NULL;
}

char *wp_demangle(const char *symbol)
{
    /* Without the prefix, a C function called "f" would come back as "float". */
    char *name = strncmp(symbol, "_Z", 2) == 0 ? __cxa_demangle(symbol, NULL, NULL, NULL) : NULL;
    const char *end = end_of_module(symbol);
    if (!end)
        return name ? name : strdup(symbol);
    int length = (int)(end - symbol - 2);
    return asprintf(&name, "%.*s::%s", length, symbol + 2, end + strlen(MODULE_MARK)) < 0 ? NULL
                                                                                          : name;
}

char *wp_demangle_original(const char *symbol)
{
    /* A submodule's name holds a dot. */
    const char *module_end = end_of_module(symbol), *end = module_end ? module_end : symbol;
    end += strcspn(end, ".");
    char *original = end > symbol ? strndup(symbol, (size_t)(end - symbol)) : strdup(symbol);
    char *name = original ? wp_demangle(original) : NULL;
    free(original);
    return name;
}
