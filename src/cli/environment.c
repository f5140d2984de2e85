#include "cli/environment.h"

#include "base/files.h"
#include "base/text.h"
#include "cli/command.h"
#include "os/process.h"
#include "settings/forwarded.h"

#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LIBRARY_NAME "libwattpath.so"

/* Adds an item in front of the list in a variable, unless it is there. */
static bool prepend(const char *variable, const char *separators, const char *item, wp_error *error)
{
    const char *list = getenv(variable);
    if (!list)
        list = "";
    if (wp_list_holds(list, separators, item))
        return true;
    char *longer;
    if (asprintf(&longer, "%s%.*s%s", item, *list ? 1 : 0, separators, list) < 0)
        return wp_fail(error, "out of memory");
    bool set = setenv(variable, longer, true) == 0;
    free(longer);
    return set || wp_fail(error, "cannot set %s: %s", variable, strerror(errno));
}

static bool find_library(char library[PATH_MAX], wp_error *error)
{
    char self[PATH_MAX];
    if (!realpath("/proc/self/exe", self))
        return wp_fail(error, "cannot find " LIBRARY_NAME ": /proc/self/exe: %s", strerror(errno));
    return (wp_path(library, "%s/lib/" LIBRARY_NAME, dirname(dirname(self))) &&
            access(library, R_OK) == 0) ||
           wp_fail(error, "cannot load %.900s: %s", library, strerror(errno));
}

bool wp_preload_library(wp_error *error)
{
    char library[PATH_MAX];
    /* AddressSanitizer would end a program in which another library comes before its own. */
    if (!find_library(library, error) ||
        !prepend("ASAN_OPTIONS", ":", "verify_asan_link_order=0", error))
        return false;
    if (!strpbrk(library, ": "))
        return prepend("LD_PRELOAD", ": ", library, error);
    if (strpbrk(library, ":;"))
        return wp_fail(error,
                       "%.900s cannot be preloaded from a path with a colon or semicolon; move "
                       "wattpath elsewhere",
                       library);
    /* LD_PRELOAD cannot hold a blank, but the search path can. */
    return prepend("LD_LIBRARY_PATH", ":", dirname(library), error) &&
           prepend("LD_PRELOAD", ": ", LIBRARY_NAME, error);
}

static bool is_setting(const char *name)
{
    for (const wp_setting_group *const *group = wp_setting_groups; *group; group++)
        for (size_t i = 0; i < (*group)->count; i++)
            if ((*group)->table[i].alias && wp_list_holds((*group)->table[i].alias, " ", name))
                return true;
    return strncmp(name, "WATTPATH_", strlen("WATTPATH_")) == 0 ||
           strncmp(name, "SCOREP_METRIC_", strlen("SCOREP_METRIC_")) == 0;
}

static bool is_unchanged(char *const *before, const char *entry)
{
    while (*before && strcmp(*before, entry) != 0)
        before++;
    return *before;
}

bool wp_forward_to_other_hosts(char **before, wp_error *error)
{
    char **now = wp_copy_environment(NULL);
    bool done = (before && now) || wp_fail(error, "out of memory");
    for (size_t i = 0; before && now && done && now[i]; i++) {
        char name[256];
        wp_copy_text(name, WP_MIN(sizeof name, strcspn(now[i], "=") + 1), now[i]);
        if (is_setting(name) || strcmp(name, "LD_PRELOAD") == 0 || !is_unchanged(before, now[i]))
            done = prepend(WP_FORWARDED_VARIABLE, ",", name, error);
    }
    free(now);
    free(before);
    return done;
}
