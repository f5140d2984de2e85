#include "cli/command.h"

#include "analysis/words.h"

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
    char variable[WP_VARIABLE_SIZE];
    wp_setting_variable(setting, variable);
    wp_sentence help = {0};
    wp_say(&help, "%s", setting->help);
    if (setting->fallback)
        wp_say(&help, " (default: %s)", setting->fallback);
    wp_say(&help, " [%s%s%s]", variable, setting->alias ? " " : "",
           setting->alias ? setting->alias : "");
    print_option(setting->letter, setting->name, wp_setting_placeholder(setting), help.text);
}

void wp_print_help(const wp_command *command)
{
    printf("Usage: wattpath %s %s\n\n%s.\n\n", command->name, command->usage, command->purpose);
    puts(command->takes ? "Options, and the variables that do the same:" : "Options:");
    for (const wp_switch *flag = command->switches; flag && flag->name; flag++)
        print_option(0, flag->name, flag->placeholder, flag->help);
    for (size_t i = 0; command->takes && i < wp_setting_count; i++)
        if (command->takes(&wp_setting_table[i]))
            print_setting(&wp_setting_table[i]);
    print_option('h', "help", NULL, "print this help");
}
