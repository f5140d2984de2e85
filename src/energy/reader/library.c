#include "energy/reader/library.h"

#include <dlfcn.h>
#include <string.h>

void *wp_vendor_load(wp_sensors *sensors, char *const *files)
{
    for (; *files; files++) {
        void *library = dlopen(*files, RTLD_NOW | RTLD_LOCAL);
        if (library)
            return library;
    }
    wp_sensors_add_obstacle(sensors, false, "%s.", dlerror());
    return NULL;
}

bool wp_vendor_bind(wp_sensors *sensors, void *library, const wp_vendor_symbol *symbols,
                    size_t count)
{
    for (size_t i = 0; i < count; i++) {
        void *function = dlsym(library, symbols[i].name);
        dlerror();
        memcpy(symbols[i].pointer, &function, sizeof function);
        if (!function && !symbols[i].optional) {
            wp_sensors_add_obstacle(sensors, false, "The library has no %s.", symbols[i].name);
            return false;
        }
    }
    return true;
}
