#include "cli/command.h"

#include "analysis/parts/words.h"

#include <string.h>

enum { HELP_COLUMN = 28 };

static void print_option(char letter, const char *name, const char *placeholder, const char *help)
{
    wp_sentence lead = {0};
    if (letter)
        wp_say(&lead, "  -%c, --%s", letter, name);
    else
        wp_say(&lead, "      --%s", name);
    if (placeholder)
        wp_say(&lead, " %s", placeholder);
    if (strlen(lead.text) + 2 > HELP_COLUMN) {
        puts(lead.text);
        lead = (wp_sentence){0};
    }
    wp_say(&lead, "%*s", HELP_COLUMN - (int)strlen(lead.text), "");
    wp_print_paragraph(stdout, lead.text, help);
}

static void print_setting(const wp_setting *setting)
{
    wp_sentence help = {0};
    wp_say(&help, "%s", setting->help);
    if (setting->fallback)
        wp_say(&help, " (default: %s)", setting->fallback);
    wp_say(&help, " [%s%s%s]", wp_setting_variable(setting).name, setting->alias ? " " : "",
           setting->alias ? setting->alias : "");
    print_option(setting->letter, setting->name, wp_setting_placeholder(setting), help.text);
}

/* A source's settings come under its heading, if the command takes any. */
static void print_group(const wp_command *command, const wp_setting_group *group)
{
    for (size_t i = 0, printed = 0; i < group->count; i++) {
        if (!wp_command_takes(command, &group->table[i]))
            continue;
        if (printed++ == 0 && group != &wp_general_settings)
            printf("\n%s:\n", group->title);
        print_setting(&group->table[i]);
    }
}

void wp_print_help(const wp_command *command)
{
    printf("Usage: wattpath %s %s\n\n%s.\n\n", command->name, command->usage, command->purpose);
    printf("%s:\n", command->settings ? wp_general_settings.title : "Options");
    for (const wp_switch *flag = command->switches; flag && flag->name; flag++)
        print_option(0, flag->name, flag->placeholder, flag->help);
    print_group(command, &wp_general_settings);
    print_option('h', "help", NULL, "print this help");
    for (const wp_setting_group *const *group = wp_setting_groups + 1; *group; group++)
        print_group(command, *group);
}
