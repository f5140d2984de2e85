/* Takes the centre's measurement out of a process that a measured task starts, where it must go. */
#include "base/centre.h"

#include "base/scoped.h"
#include "centre/choice.h"
#include "centre/environment.h"
#include "centre/restart.h"
#include "centre/yield.h"
#include "code/module.h"
#include "preload/symbols.h"

#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

static bool is_centres(const char *path)
{
    return path && strstr(path, WP_CENTRE_FOLDER);
}

static bool is_centres_product(const wp_loaded_module *module, void *unused)
{
    (void)unused;
    return is_centres(module->path) && wp_module_is_wattpath(module);
}

/* Such as a libmpitrace.so that the program links. */
static bool is_users_product(const wp_loaded_module *module, void *unused)
{
    (void)unused;
    return !is_centres(module->path) && wp_module_is_wattpath(module);
}

/* The user's library may be opened long after the start, so it must not restart the program. */
static void serve_user(void)
{
    const char *value = getenv(WP_CENTRE_ON);
    if (!value || wp_find_module(is_centres_product, NULL))
        return;
    wp_yield_ask();
    for (char **entry = environ; *entry; entry++)
        if (*entry + strlen(WP_CENTRE_ON "=") == value)
            *entry = WP_CENTRE_PREFIX "OFF=yes";
}

static void leave_if_unwanted(char **arguments)
{
    const char *file = (const char *)getauxval(AT_EXECFN);
    /* Without its variables, the library would take itself for the user's. */
    bool is_declined =
        !wp_serves_centre() || wp_user_declines() || wp_find_module(is_users_product, NULL);
    if (is_declined || wp_is_wattpath_run(arguments) || wp_starts_step(arguments))
        wp_yield_ask();
    if (is_declined || (file && wp_is_skipped(file)))
        wp_restart_as_users(arguments, environ);
}

static __attribute__((constructor(101))) void decide_whom_to_serve(int count, char **arguments)
{
    WP_KEEP_ERRNO;
    if (!is_centres(getenv("LD_PRELOAD")) ||
        !is_centres(wp_object_path((const void *)decide_whom_to_serve)))
        serve_user();
    else if (count > 0)
        leave_if_unwanted(arguments);
}
