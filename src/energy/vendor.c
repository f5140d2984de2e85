#include "energy/vendor.h"

#include "base/text.h"

#include <dlfcn.h>
#include <string.h>

void *wp_vendor_load(wp_sensors *sensors, const char *const *files, size_t count)
{
    char reason[400] = "";
    for (size_t i = 0; i < count; i++) {
        void *library = dlopen(files[i], RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
        if (library)
            return library;
        /* That a file is there and broken says more than that another is missing. */
        const char *message = dlerror();
        bool missing =
            strncmp(message, files[i], strlen(files[i])) == 0 && strstr(message, strerror(ENOENT));
        if (!missing)
            wp_copy_text(reason, sizeof reason, message);
    }
    if (*reason)
        wp_sensors_add_obstacle(sensors, false, "%s.", reason);
    else
        wp_sensors_add_obstacle(sensors, false, "%s is not on the library path.", files[0]);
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
