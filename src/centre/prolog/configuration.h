/* The file in which a centre configures its prolog: lines of `key = value`, and comments. */
#pragma once

#include "settings/settings.h"

#include <stdio.h>

typedef struct {
    char installation[1024], results[1024];
    char syslog[108];
    char skip[1024];
    int64_t patience_ns;
} wp_configuration;

/*
 * Takes defaults, and then `text`, which it cuts up. An option of `wattpath run` becomes a line for
 * Slurm in `exports`. A line that cannot be used is left out, and `complain` is told of it.
 */
void wp_configuration_parse(wp_configuration *configuration, char *text, FILE *exports,
                            wp_complaint *complain, void *context);

/* Whether it has all that has no default, in a form that the loader can use. */
bool wp_configuration_check(const wp_configuration *configuration, wp_error *error);
