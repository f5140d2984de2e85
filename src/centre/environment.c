#include "centre/environment.h"

#include "base/compiler.h"

#include <stdio.h>
#include <string.h>

#define HIDDEN WP_CENTRE_PREFIX "HIDDEN_"

static bool begins_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

const char *wp_variable_in(char *const *variables, const char *name)
{
    for (; *variables; variables++)
        if (begins_with(*variables, name) && (*variables)[strlen(name)] == '=')
            return *variables + strlen(name) + 1;
    return NULL;
}

static char **room_for(char *const *variables)
{
    size_t count = 0;
    while (variables[count])
        count++;
    return calloc(count + 1, sizeof *variables);
}

/* Without the first item of its list that holds `part`; NULL if that is the only one. */
static char *without_item(char *entry, const char *separators, const char *part)
{
    char *list = strchr(entry, '=') + 1, *begin = strstr(list, part), *shorter;
    if (!begin)
        return entry;
    char *end = begin + strcspn(begin, separators);
    while (begin > list && !strchr(separators, begin[-1]))
        begin--;
    if (begin == list && !*end)
        return NULL;
    if (*end)
        end++;
    else
        begin--;
    return asprintf(&shorter, "%.*s%s", (int)(begin - entry), entry, end) < 0 ? entry : shorter;
}

/* What is left of an entry without a measured task's additions, or NULL. */
static char *without_run(char *entry)
{
    if (begins_with(entry, "ASAN_OPTIONS="))
        return without_item(entry, ":", WP_CENTRE_ASAN_OPTION);
    static const char *const own[] = {"WATTPATH_RUN_",
                                      "WATTPATH_TASK_OUTPUT=", "WATTPATH_ASKED_OUTPUT=",
                                      "WATTPATH_NO_OUTPUT=", (WP_CENTRE_ON "=")};
    for (size_t i = 0; i < WP_COUNT_OF(own); i++)
        if (begins_with(entry, own[i]))
            return NULL;
    return entry;
}

static char **take_away(char *const *variables, bool keeps_settings)
{
    bool is_measured = wp_variable_in(variables, WP_CENTRE_ON);
    char **left = room_for(variables), **next = left;
    for (; left && *variables; variables++) {
        char *entry = *variables;
        if (begins_with(entry, "LD_AUDIT=") || begins_with(entry, "LD_PRELOAD="))
            entry = without_item(entry, ": ", WP_CENTRE_FOLDER);
        else if (!keeps_settings && begins_with(entry, WP_CENTRE_PREFIX))
            entry = NULL;
        else if (is_measured)
            entry = without_run(entry);
        if (entry)
            *next++ = entry;
    }
    return left;
}

char **wp_users_variables(char *const *variables)
{
    return take_away(variables, false);
}

char **wp_users_variables_and_settings(char *const *variables)
{
    return take_away(variables, true);
}

char **wp_hide_from_loader(char *const *variables)
{
    char **renamed = room_for(variables);
    for (size_t i = 0; renamed && variables[i]; i++) {
        renamed[i] = variables[i];
        if (begins_with(variables[i], "LD_") &&
            asprintf(&renamed[i], HIDDEN "%s", variables[i]) < 0) {
            free(renamed);
            return NULL;
        }
    }
    return renamed;
}

void wp_show_to_loader(char **variables)
{
    for (; *variables; variables++)
        if (begins_with(*variables, HIDDEN))
            *variables += strlen(HIDDEN);
}
