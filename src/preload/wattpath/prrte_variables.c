/*
 * Has PRRTE, which is Open MPI 5's mpirun, pass wattpath's variables to other hosts. Its
 * mca_base_env_list would not do, as it garbles a value that holds an equals sign. PMIx has a list
 * of its own. That one outweighs a value that the user gives in PRRTE's list, so it is put together
 * inside mpirun, where the user's lists are known.
 */
#include "base/files.h"
#include "base/scoped.h"
#include "base/text.h"
#include "code/module.h"
#include "settings/forwarded.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PMIX_LIST "PMIX_MCA_pmdl_ompi_include_envars"
#define PMIX_DEFAULT "OMPI_*,OPAL_*"
#define USERS_LIST "mca_base_env_list"

static bool assigns(const char *text, const char *name)
{
    for (const char *place = text; place && (place = strstr(place, name)); place++)
        if (place[strlen(name)] == '=' && (place == text || strchr("; \t\n\"'=", place[-1])))
            return true;
    return false;
}

static bool a_file_assigns(const char *list, const char *name)
{
    char paths[PATH_MAX], *rest = paths, text[16384];
    wp_copy_text(paths, sizeof paths, list);
    for (const char *path; (path = strsep(&rest, ","));)
        if (wp_read_text(text, sizeof text, "%s", path) && assigns(text, name))
            return true;
    return false;
}

static bool has_users_value(char *const *words, const char *name)
{
    for (; words[0] && words[1]; words++)
        if ((strcmp(words[0], USERS_LIST) == 0 && assigns(words[1], name)) ||
            (wp_list_holds("-tune --tune", " ", words[0]) && a_file_assigns(words[1], name)))
            return true;
    return assigns(getenv("OMPI_MCA_" USERS_LIST), name);
}

static void add_to_list(const char *name)
{
    const char *list = getenv(PMIX_LIST) ?: PMIX_DEFAULT;
    char *longer;
    if (wp_list_holds(list, ",", name) || asprintf(&longer, "%s,%s", list, name) < 0)
        return;
    setenv(PMIX_LIST, longer, true);
    free(longer);
}

static bool is_prrte(const wp_loaded_module *module, void *unused)
{
    (void)unused;
    return wp_module_symbol(module, "prte_init");
}

/* The loader gives a constructor the arguments of main. */
static __attribute__((constructor)) void start_with_launcher(int count, char **words)
{
    WP_KEEP_ERRNO;
    const char *list = getenv(WP_FORWARDED_VARIABLE);
    if (!list || count < 1 || !wp_find_module(is_prrte, NULL))
        return;
    char *names = strdup(list), *rest = names;
    for (const char *name; (name = strsep(&rest, ","));)
        if (*name && !has_users_value(words, name))
            add_to_list(name);
    free(names);
}
