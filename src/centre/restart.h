/* Repeats the exec that has started this process, before its program has begun. */
#pragma once

#include <stddef.h>

typedef struct {
    const char *file; /* NULL if the exec cannot be repeated */
    char **words;
} wp_exec_call;

/* From the arguments of main. For a script it gives the script, not its interpreter. */
wp_exec_call wp_own_exec_call(char **arguments);

/* Repeats it without anything of the centre's. Returns only if that is not possible. */
void wp_restart_as_users(char **arguments, char *const *variables);
