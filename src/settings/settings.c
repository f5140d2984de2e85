#include "settings/settings.h"

#include "base/centre.h"
#include "base/clock.h"
#include "base/files.h"
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

wp_variable wp_setting_variable(const wp_setting *setting)
{
    wp_variable variable;
    snprintf(variable.name, sizeof variable.name, "%s%s",
             wp_serves_centre() ? WP_CENTRE_PREFIX : "WATTPATH_", setting->name);
    /* Not toupper: in a Turkish locale it would give another name. */
    for (char *letter = variable.name; *letter; letter++) {
        if (*letter == '-')
            *letter = '_';
        else if (*letter >= 'a' && *letter <= 'z')
            *letter = (char)(*letter - 'a' + 'A');
    }
    return variable;
}

const char *wp_setting_placeholder(const wp_setting *setting)
{
    static const char *const words[] = {
        [WP_SETTING_FLAG] = NULL,           [WP_SETTING_TEXT] = "NAME",
        [WP_SETTING_PATH] = "PATH",         [WP_SETTING_NUMBER] = "NUMBER",
        [WP_SETTING_DURATION] = "DURATION", [WP_SETTING_MEASURES] = "LIST",
        [WP_SETTING_LIST] = "LIST",         [WP_SETTING_INTEGER] = "N",
        [WP_SETTING_SECONDS] = "SECONDS",   [WP_SETTING_SAMPLER] = "NAME",
    };
    return words[setting->type];
}

#define MEASURES "mpi, efficiency, energy, functions, stacks, all"

static bool parse_measures(char *text, int64_t *measure, wp_error *error)
{
    int64_t chosen = 0;
    for (const char *item; (item = wp_next_item(&text));) {
        int64_t named = 0;
        for (int kind = 0; kind < WP_MEASURE_KINDS; kind++)
            if (strcasecmp(item, wp_measure_names[kind]) == 0 || strcasecmp(item, "all") == 0)
                named |= 1 << kind;
        if (!named)
            return wp_fail(error, "'%s' is none of " MEASURES, item);
        chosen |= named;
    }
    if (!chosen)
        return wp_fail(error, "expected any of " MEASURES);
    *measure = chosen;
    return true;
}

static bool parse_sampler(const char *text, int64_t *sampler, wp_error *error)
{
    for (int kind = 0; kind < WP_SAMPLER_KINDS; kind++)
        if (strcasecmp(text, wp_sampler_names[kind]) == 0) {
            *sampler = kind;
            return true;
        }
    return wp_fail(error, "expected auto, perf or timer");
}

static bool in_range(const wp_setting *setting, double value)
{
    return value >= setting->least && value <= setting->most;
}

static bool parse(const wp_setting *setting, char *text, void *field, wp_error *error)
{
    double number;
    int64_t duration_ns, integer;
    switch (setting->type) {
    case WP_SETTING_FLAG:
        return wp_parse_flag(text, field) || wp_fail(error, "expected yes or no");
    case WP_SETTING_TEXT:
    case WP_SETTING_PATH:
    case WP_SETTING_LIST:
        if (!*text || strlen(text) >= setting->size)
            return wp_fail(error, "expected 1 to %zu characters", setting->size - 1);
        wp_copy_text(field, setting->size, text);
        return true;
    case WP_SETTING_NUMBER:
        if (!wp_parse_number(text, &number) || !in_range(setting, number))
            return wp_fail(error, "expected a number from %g to %g", setting->least, setting->most);
        *(double *)field = number;
        return true;
    case WP_SETTING_DURATION:
        if (!wp_parse_duration(text, 0, &duration_ns) ||
            !in_range(setting, wp_seconds((double)duration_ns)))
            return wp_fail(error,
                           "expected a duration with its unit, such as 50ms, from %gs to %gs",
                           setting->least, setting->most);
        *(int64_t *)field = duration_ns;
        return true;
    case WP_SETTING_INTEGER:
        if (!wp_parse_integer(text, &integer) || !in_range(setting, (double)integer))
            return wp_fail(error, "expected a whole number from %.0f to %.0f", setting->least,
                           setting->most);
        *(int64_t *)field = integer;
        return true;
    case WP_SETTING_SECONDS:
        return wp_parse_duration(text, WP_NS_PER_S, field) ||
               wp_fail(error, "expected seconds, such as 90 or 1.5min");
    case WP_SETTING_MEASURES:
        return parse_measures(text, field, error);
    case WP_SETTING_SAMPLER:
        return parse_sampler(text, field, error);
    }
    return false;
}

bool wp_setting_parse(const wp_setting *setting, const char *text, void *values, wp_error *error)
{
    char *copy = strdup(text);
    if (!copy)
        return wp_fail(error, "out of memory");
    bool parsed = parse(setting, wp_trim(copy), (char *)values + setting->offset, error);
    free(copy);
    return parsed;
}

typedef struct {
    char names[4 * WP_VARIABLE_SIZE], *rest;
    const char *name, *text;
} variables;

/* Steps through those that are set and not blank, from the weakest to the strongest. */
static bool next_variable(const wp_setting *setting, variables *found)
{
    if (!found->name)
        snprintf(found->rest = found->names, sizeof found->names, "%s %s",
                 setting->alias && !wp_serves_centre() ? setting->alias : "",
                 wp_setting_variable(setting).name);
    while ((found->name = wp_next_item(&found->rest)))
        if ((found->text = getenv(found->name)) && found->text[strspn(found->text, " \t\r\n")])
            return true;
    return false;
}

wp_variable wp_setting_origin(const wp_setting_group *group, const void *member)
{
    wp_variable origin = {""};
    for (size_t i = 0; i < group->count; i++) {
        if ((const char *)group->values + group->table[i].offset != member)
            continue;
        origin = wp_setting_variable(&group->table[i]);
        for (variables found = {""}; next_variable(&group->table[i], &found);)
            wp_copy_text(origin.name, sizeof origin.name, found.name);
    }
    return origin;
}

static char anchor[PATH_MAX];

void wp_settings_anchor_here(void)
{
    if (!getcwd(anchor, sizeof anchor))
        *anchor = '\0';
}

/* A replaced tool's directory stays relative, as it is in that tool. */
static void anchor_path(const wp_setting *setting, void *values)
{
    char *path = (char *)values + setting->offset, absolute[PATH_MAX];
    if (setting->type == WP_SETTING_PATH && !setting->alias && *anchor && *path && *path != '/' &&
        wp_path(absolute, "%s/%s", anchor, path))
        wp_copy_text(path, setting->size, absolute);
}

static void load_setting(const wp_setting *setting, void *values, wp_complaint *complain,
                         void *context)
{
    wp_error error, message;
    if (setting->fallback)
        wp_setting_parse(setting, setting->fallback, values, &error);
    else if (setting->type == WP_SETTING_INTEGER || setting->type == WP_SETTING_SECONDS)
        *(int64_t *)((char *)values + setting->offset) = WP_UNSET;

    for (variables found = {""}; next_variable(setting, &found);) {
        const char *text = found.text;
        if (wp_setting_parse(setting, text, values, &error) || !complain)
            continue;
        wp_fail(&message, "%s=%.*s: %s", found.name, (int)WP_MIN(strcspn(text, "\r\n"), 200), text,
                error.text);
        complain(context, strcmp(found.name, wp_setting_variable(setting).name) != 0, message.text);
    }
    anchor_path(setting, values);
}

void wp_warn_of_setting(void *context, bool alias, const char *message)
{
    (void)context, (void)alias;
    wp_warn("ignoring %s", message);
}

static void load(const wp_setting_group *group, void *values, wp_complaint *complain, void *context)
{
    memset(values, 0, group->size);
    for (size_t i = 0; i < group->count; i++)
        load_setting(&group->table[i], values, complain, context);
}

void wp_setting_group_load(const wp_setting_group *group, wp_complaint *complain, void *context)
{
    load(group, group->values, complain, context);
}

void wp_setting_group_check(const wp_setting_group *group)
{
    void *scratch = malloc(group->size);
    if (scratch)
        load(group, scratch, wp_warn_of_setting, NULL);
    free(scratch);
}

void wp_settings_load(wp_settings *settings, wp_complaint *complain, void *context)
{
    load(&wp_general_settings, settings, complain, context);
    if (settings->busy_watts > 0 && settings->busy_watts < settings->idle_watts) {
        wp_error message;
        wp_fail(&message, "busy-watts (%g) is less than idle-watts (%g)", settings->busy_watts,
                settings->idle_watts);
        if (complain)
            complain(context, false, message.text);
        settings->busy_watts = settings->idle_watts;
    }
}
