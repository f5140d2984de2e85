#include "cli/command.h"

#include "base/secrets.h"
#include "cli/for_centre.h"
#include "os/limits.h"

#include <string.h>

static const wp_command *const commands[] = {
    &wp_run_command,     &wp_report_command, &wp_status_command, &wp_export_command,
    &wp_compare_command, &wp_jobs_command,   &wp_sensors_command};

static void print_overview(FILE *stream)
{
    fputs("Usage: wattpath COMMAND [OPTION...]\n\n"
          "Tells where the seconds and joules of an MPI + OpenMP program went, and why.\n\n"
          "Commands:\n",
          stream);
    for (size_t i = 0; i < WP_COUNT_OF(commands); i++)
        fprintf(stream, "  %-10s%s\n", commands[i]->name, commands[i]->purpose);
    fputs("\nFor example: mpirun -n 2 wattpath run ./app\n"
          "'wattpath COMMAND --help' lists a command's options.\n",
          stream);
}

static const wp_command *find_command(const char *name)
{
    for (size_t i = 0; i < WP_COUNT_OF(commands); i++)
        if (strcmp(name, commands[i]->name) == 0)
            return commands[i];
    /* As in 'mpirun wattpath ./app'. */
    wp_refuse_for_whole_job();
    wp_refuse(WP_EXIT_REFUSED, "unknown command '%.200s'; see 'wattpath --help'",
              wp_without_secrets(name).text);
}

int main(int argc, char **argv)
{
    wp_own_address_space();
    wp_serve_centre_if_asked(argv);
    if (argc < 2) {
        print_overview(stderr);
        return WP_EXIT_REFUSED;
    }
    if (strcmp(argv[1], "--version") == 0) {
        puts("wattpath " WP_VERSION);
        return wp_finish_output();
    }
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 ||
        strcmp(argv[1], "help") == 0) {
        if (argc > 2)
            wp_print_help(find_command(argv[2]));
        else
            print_overview(stdout);
        return wp_finish_output();
    }
    const wp_command *command = find_command(argv[1]);
    if (command->runs_operands)
        wp_refuse_for_whole_job();
    wp_arguments arguments;
    wp_parse_arguments(command, argv + 2, &arguments);
    return command->main(&arguments);
}
