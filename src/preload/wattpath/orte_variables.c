/*
 * Has Open MPI 4's mpirun pass wattpath's variables to other hosts. It has a public list and an
 * internal one for that, and refuses to start if the public one is set beside the other or beside
 * -x. Which of them the user has is known only inside mpirun, since a script or a parameter file
 * may set it. So the library adds to the result of whichever list mpirun reads.
 */
#include "base/compiler.h"
#include "preload/symbols.h"
#include "settings/forwarded.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { OPAL_SUCCESS = 0 };

/* The entries are NAME=VALUE, end with NULL, and come from malloc. One of the user's stays. */
static void add_variable(char ***entries, const char *name)
{
    size_t count = 0, length = strlen(name);
    for (; *entries && (*entries)[count]; count++)
        if (strncmp((*entries)[count], name, length) == 0 && (*entries)[count][length] == '=')
            return;
    const char *value = getenv(name);
    char *entry;
    if (!value || asprintf(&entry, "%s=%s", name, value) < 0)
        return;
    char **longer = realloc(*entries, (count + 2) * sizeof *longer);
    if (!longer) {
        free(entry);
        return;
    }
    longer[count] = entry;
    longer[count + 1] = NULL;
    *entries = longer;
}

static void add_variables(char ***entries)
{
    const char *list = getenv(WP_FORWARDED_VARIABLE);
    char *names = list ? strdup(list) : NULL, *rest = names;
    for (const char *name; (name = strsep(&rest, ","));)
        add_variable(entries, name);
    free(names);
}

typedef int public_list_reader(char *list, char ***entries);
typedef int internal_list_reader(char ***entries);

WP_EXPORT public_list_reader mca_base_var_process_env_list;
int mca_base_var_process_env_list(char *list, char ***entries)
{
    public_list_reader *next = wp_next_symbol(__func__);
    int status = next ? next(list, entries) : OPAL_SUCCESS;
    add_variables(entries);
    return status;
}

WP_EXPORT internal_list_reader mca_base_var_process_env_list_from_file;
int mca_base_var_process_env_list_from_file(char ***entries)
{
    internal_list_reader *next = wp_next_symbol(__func__);
    int status = next ? next(entries) : OPAL_SUCCESS;
    if (!getenv("OMPI_MCA_mca_base_env_list"))
        add_variables(entries);
    return status;
}
