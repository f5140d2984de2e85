/* Makes relative paths in the environment keep their meaning when the program changes directory. */
#include "base/files.h"

#include "base/scoped.h"
#include "preload/symbols.h"
#include "settings/settings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SEPARATORS ": "

/* Otherwise each program that this one starts elsewhere would print the loader's complaint. */
static void anchor_preload(void)
{
    const char *own = wp_object_path((const void *)anchor_preload), *list = getenv("LD_PRELOAD");
    char absolute[PATH_MAX], *anchored;
    if (!list || *own == '/' || !wp_absolute_path(absolute, own) || strpbrk(absolute, SEPARATORS))
        return;
    for (const char *item = list; *item; item += strspn(item, SEPARATORS)) {
        size_t length = strcspn(item, SEPARATORS);
        if (length == strlen(own) && strncmp(item, own, length) == 0 &&
            asprintf(&anchored, "LD_PRELOAD=%.*s%s%s", (int)(item - list), list, absolute,
                     item + length) >= 0) {
            /* A shell has a setenv of its own, which must not run before its main. */
            for (char **entry = environ; *entry; entry++)
                if (*entry + strlen("LD_PRELOAD=") == list)
                    *entry = anchored;
            return;
        }
        item += length;
    }
}

static __attribute__((constructor(101))) void anchor_paths(void)
{
    WP_KEEP_ERRNO;
    wp_settings_anchor_here();
    anchor_preload();
}
