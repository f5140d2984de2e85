/* Options from the settings tables. None may be abbreviated, so a new one breaks no script. */
#include "cli/command.h"

#include "base/files.h"
#include "base/secrets.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *word;
    int length;        /* of the option in it, dashes included */
    const char *value; /* if the same word holds one */
} option;

static option split_option(const char *word)
{
    if (word[1] != '-')
        return (option){word, 2, word[2] ? word + 2 + (word[2] == '=') : NULL};
    size_t length = strcspn(word, "=");
    return (option){word, (int)length, word[length] ? word + length + 1 : NULL};
}

static bool is_named(const option *given, const char *name, char letter)
{
    if (given->word[1] != '-')
        return given->word[1] == letter;
    return strlen(name) == (size_t)given->length - 2 &&
           strncmp(given->word + 2, name, strlen(name)) == 0;
}

static void *values_of(const wp_setting_group *group, wp_arguments *arguments)
{
    return group->values ? group->values : &arguments->settings;
}

static void export_setting(const wp_setting *setting, const char *value)
{
    wp_variable variable = wp_setting_variable(setting);
    if (setenv(variable.name, value, true) != 0)
        wp_refuse(WP_EXIT_FAILURE, "cannot set %s: %s", variable.name, strerror(errno));
}

/* Returns how many further words it used. */
static int use_setting(const wp_setting *setting, void *values, const option *given,
                       const char *next_word)
{
    const char *placeholder = wp_setting_placeholder(setting);
    const char *value = given->value;
    if (!value)
        value = placeholder ? next_word : "yes";
    if (!value || (!given->value && strncmp(value, "--", 2) == 0))
        wp_refuse(WP_EXIT_REFUSED, "%s needs a value: %s %s", given->word, given->word,
                  placeholder);
    wp_error error;
    if (!wp_setting_parse(setting, value, values, &error))
        wp_refuse(WP_EXIT_REFUSED, "%.*s '%.200s': %s", given->length, given->word,
                  wp_without_secrets(value).text, error.text);
    export_setting(setting, value);
    return placeholder && !given->value;
}

/* Returns how many further words it used. */
static int use_option(const wp_command *command, char **words, wp_arguments *arguments)
{
    option given = split_option(words[0]);
    if (!given.value && is_named(&given, "help", 'h')) {
        wp_print_help(command);
        exit(wp_finish_output());
    }
    for (unsigned k = 0; command->switches && command->switches[k].name; k++) {
        const wp_switch *flag = &command->switches[k];
        if ((given.value && !flag->placeholder) || !is_named(&given, flag->name, 0))
            continue;
        arguments->switches |= 1U << k;
        const char *value = arguments->values[k] = given.value ? given.value : words[1];
        if (flag->placeholder && (!value || (!given.value && strncmp(value, "--", 2) == 0)))
            wp_refuse(WP_EXIT_REFUSED, "--%s needs a %s", flag->name, flag->placeholder);
        return flag->placeholder && !given.value;
    }
    for (const wp_setting_group *const *group = wp_setting_groups; *group; group++)
        for (size_t i = 0; i < (*group)->count; i++) {
            const wp_setting *setting = &(*group)->table[i];
            if (wp_command_takes(command, setting) &&
                is_named(&given, setting->name, setting->letter))
                return use_setting(setting, values_of(*group, arguments), &given, words[1]);
        }
    wp_refuse(WP_EXIT_REFUSED, "unknown option %.200s; see 'wattpath %s --help'",
              wp_without_secrets(words[0]).text, command->name);
}

/* A replaced tool's variable may be meant for that tool, so the library only warns about it. */
static void refuse_bad_variable(void *context, bool alias, const char *message)
{
    (void)context;
    if (!alias)
        wp_refuse(WP_EXIT_REFUSED, "%s", message);
}

/* The program may change its directory before it reads them. */
static void anchor_paths(const wp_setting_group *group, void *values)
{
    for (size_t i = 0; i < group->count; i++) {
        const wp_setting *setting = &group->table[i];
        const char *path = (const char *)values + setting->offset;
        if (setting->type != WP_SETTING_PATH || !getenv(wp_setting_variable(setting).name) ||
            !*path)
            continue;
        char absolute[PATH_MAX];
        wp_error error;
        if (!wp_absolute_path(absolute, path))
            wp_refuse(WP_EXIT_REFUSED, "%.200s: %s", path, strerror(errno));
        if (!wp_setting_parse(setting, absolute, values, &error))
            wp_refuse(WP_EXIT_REFUSED, "%.200s: %s", absolute, error.text);
        export_setting(setting, absolute);
    }
}

void wp_parse_arguments(const wp_command *command, char **words, wp_arguments *arguments)
{
    *arguments = (wp_arguments){.operands = words};
    for (bool options = true; *words; words++) {
        if (options && strcmp(*words, "--") == 0) {
            options = false;
        } else if (options && (*words)[0] == '-' && (*words)[1]) {
            words += use_option(command, words, arguments);
        } else {
            arguments->operands[arguments->operand_count++] = *words;
            options &= !command->runs_operands;
        }
    }
    arguments->operands[arguments->operand_count] = NULL;
    for (const wp_setting_group *const *group = wp_setting_groups; command->settings && *group;
         group++) {
        if (*group == &wp_general_settings)
            wp_settings_load(&arguments->settings, refuse_bad_variable, NULL);
        else
            wp_setting_group_load(*group, refuse_bad_variable, NULL);
        anchor_paths(*group, values_of(*group, arguments));
    }
}
