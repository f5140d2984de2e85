/* The settings that the command knows. */
#include "cli/command.h"

#include "base/text.h"
#include "compat/mpitrace/settings.h"

#include <string.h>

const wp_setting_group *const wp_setting_groups[] = {
    &wp_general_settings,
    &wp_mpitrace_setting_group,
    NULL,
};

bool wp_command_takes(const wp_command *command, const wp_setting *setting)
{
    const char *names = command->settings;
    return names && (*names == '*' || wp_list_holds(names, " ", setting->name));
}
