/*
 * A task's environment, with and without what the centre adds. These take and give lists, since a
 * shell's own setenv must not run before its main. A list that they give is new, or NULL for want
 * of memory. It is meant for exec, and is never freed.
 */
#pragma once

#include "base/centre.h"

/* The folder of the installation that holds the centre's hook, and its link to libwattpath.so. */
#define WP_CENTRE_FOLDER "/lib/wattpath/centre/"
/* AddressSanitizer would end a program in which another library comes before its own. */
#define WP_CENTRE_ASAN_OPTION "verify_asan_link_order=0"
/* The first argument with which the hook calls the wattpath command. */
#define WP_CENTRE_ARGUMENT "--for-centre"

/* The value of a variable, or NULL. */
const char *wp_variable_in(char *const *variables, const char *name);

/* As the user has made it. */
char **wp_users_variables(char *const *variables);

/* The same, but with the prolog's settings. */
char **wp_users_variables_and_settings(char *const *variables);

/* Renames the loader's variables, which are meant for the user's program and not for wattpath. */
char **wp_hide_from_loader(char *const *variables);

/* Undoes that, in place. */
void wp_show_to_loader(char **variables);
