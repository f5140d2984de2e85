/* A subcommand, and what all of them share: options, help and refusals. */
#pragma once

#include "cli/printing/messages.h"
#include "settings/settings.h"

#include <stdio.h>

/* A flag of one subcommand that is not a setting. */
typedef struct {
    const char *name, *help;
    const char *placeholder; /* if it takes a value */
} wp_switch;

typedef struct {
    char **operands; /* ends with NULL */
    int operand_count;
    unsigned switches;     /* bit k: the command's switch k was given */
    const char *values[8]; /* of those that take one */
    wp_settings settings;
} wp_arguments;

typedef struct {
    const char *name, *usage, *purpose;
    const wp_switch *switches; /* ends with a NULL name; may be NULL */
    const char *settings;      /* the names of those that are its options, "*" for all, or NULL */
    bool runs_operands;        /* options end at the first operand, which starts a command line */
    int (*main)(wp_arguments *arguments);
} wp_command;

extern const wp_command wp_run_command, wp_report_command, wp_status_command, wp_export_command,
    wp_compare_command, wp_jobs_command, wp_sensors_command;

/* The general settings, and then those of each source that has any. Ends with NULL. */
extern const wp_setting_group *const wp_setting_groups[];

bool wp_command_takes(const wp_command *command, const wp_setting *setting);

/*
 * Reads the words after the subcommand's name. Each option that is a setting becomes its variable,
 * with any path made absolute. Exits after --help, and refuses whatever it cannot use.
 */
void wp_parse_arguments(const wp_command *command, char **words, wp_arguments *arguments);

void wp_print_help(const wp_command *command);
