/* The part of `wattpath run` that a centre's measurement shares. */
#pragma once

#include "settings/settings.h"

/* Takes the directory, and supervises the command. Returns where that is not for this process. */
void wp_run_for_centre(char **command, wp_settings *settings);
