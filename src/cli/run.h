/* The part of `wattpath run` that a centre's measurement shares. */
#pragma once

#include "settings/settings.h"

/* Runs the command as a child, saves and sums up its results, and ends as it has ended. */
_Noreturn void wp_supervise(char *const *command, const wp_settings *settings, bool made_directory);
