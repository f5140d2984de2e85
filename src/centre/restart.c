#include "centre/restart.h"

#include "centre/environment.h"

#include <limits.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

wp_exec_call wp_own_exec_call(char **arguments)
{
    const char *file = (const char *)getauxval(AT_EXECFN);
    char named[PATH_MAX], running[PATH_MAX];
    /* Without a base, the loader itself was called, and has taken its options off the arguments. */
    if (!file || !getauxval(AT_BASE) || !*arguments || !realpath(file, named) ||
        !realpath("/proc/self/exe", running))
        return (wp_exec_call){0};
    if (strcmp(named, running) == 0)
        return (wp_exec_call){file, arguments};
    /* The kernel has put the words of the script's first line in front of its name. */
    for (char **word = arguments + 1; *word; word++)
        if (strcmp(*word, file) == 0)
            return (wp_exec_call){file, word};
    return (wp_exec_call){0};
}

void wp_restart_as_users(char **arguments, char *const *variables)
{
    wp_exec_call call = wp_own_exec_call(arguments);
    char **users = call.file ? wp_users_variables(variables) : NULL;
    if (users)
        execve(call.file, call.words, users);
    free(users);
}
