/* wattpath run */
#include "cli/command.h"

#include "analysis/naming/symbols.h"
#include "analysis/parts/words.h"
#include "base/text.h"
#include "cli/environment.h"
#include "cli/preflight.h"
#include "cli/supervision/outside_meter.h"
#include "cli/tariff.h"
#include "format/results/directory.h"
#include "os/launcher.h"
#include "os/limits.h"
#include "os/process.h"
#include "os/run_reason.h"
#include "output/text/report.h"
#include "sampling/outside_stacks.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Holds the results directory of the `wattpath run` that a process descends from. */
#define OUTER_RUN_VARIABLE "WATTPATH_OUTER_RUN"

/* Made at once, so that two runs that start in the same second do not share it. */
static void make_default_directory(wp_settings *settings, const char *program)
{
    wp_error error;
    while (wp_directory_default(settings->output, program, &error)) {
        if (mkdir(settings->output, 0777) == 0 || wp_is_disk_full(errno))
            return;
        if (errno != EEXIST || access(settings->output, F_OK) != 0)
            wp_refuse(WP_EXIT_REFUSED, "cannot write results to %.900s: %s", settings->output,
                      strerror(errno));
    }
    wp_refuse(WP_EXIT_REFUSED, "%s", error.text);
}

static void print_summary(const wp_summary *summary, const char *directory)
{
    fprintf(stderr, "\n%.*s\n", WP_SCREEN_COLUMNS,
            "-- wattpath --------------------------------------------------------------------");
    wp_report_text(stderr, summary);
    fputs("\nResults  ", stderr);
    wp_print_within(stderr, directory, PATH_MAX);
    fputc('\n', stderr);
}

/*
 * Ranks mostly leave together. One that stays longer saves a later exit, which this has not read.
 */
static bool have_ranks_left(const wp_summary *summary)
{
    const wp_node_whole *node = summary->nodes.count ? &summary->nodes.items[0].whole : NULL;
    char list[WP_TEXT_LIMIT] = "", *rest = list;
    if (node && node->has_after && wp_launch_is_one_of_several())
        wp_copy_text(list, sizeof list, node->after.running);
    int64_t pid, deadline_ns = wp_monotonic_ns() + 200 * WP_NS_PER_MS;
    for (const char *word; (word = wp_next_item(&rest)) && wp_parse_integer(word, &pid);)
        for (; wp_process_cpu_ns((pid_t)pid) >= 0; wp_sleep_ns(WP_NS_PER_MS))
            if (wp_monotonic_ns() > deadline_ns)
                return false;
    return true;
}

/* `lost` says why the total lacks the times between jobs. An incomplete job has had its warning. */
static void conclude_job(const char *directory, const wp_settings *settings, const wp_error *lost)
{
    wp_summary summary;
    wp_error error;
    bool loaded = wp_summary_load(&summary, directory, &error);
    if (!loaded ||
        (wp_summary_name_places(&summary) && !wp_summary_save_places(&summary, directory, &error)))
        wp_complain("%s", error.text);
    else if (lost && summary.complete)
        wp_complain("%s", lost->text);
    if (loaded && !settings->quiet && !have_ranks_left(&summary))
        summary.whole.at_least |= wp_summary_note(
            &summary,
            "Other ranks are still running. 'wattpath report' will have them in the total.");
    wp_apply_tariff(&summary, settings);
    if (loaded && !settings->quiet)
        print_summary(&summary, directory);
    fflush(stderr);
    wp_summary_release(&summary);
}

static void conclude_jobs(const wp_settings *settings, const wp_error *lost)
{
    /* In one piece, so that the output of other ranks does not land inside it. */
    static char buffer[16384];
    setvbuf(stderr, buffer, _IOFBF, sizeof buffer);
    char path[PATH_MAX];
    for (int job = 1;
         wp_directory_of_job(path, settings->output, job) && wp_directory_holds_results(path);
         job++)
        if (wp_directory_is_own(path))
            conclude_job(path, settings, job == 1 ? lost : NULL);
}

static _Noreturn void supervise(char *const *command, const wp_settings *settings,
                                bool made_directory)
{
    wp_supervisor supervisor;
    wp_outside_meter outside = {0};
    wp_run_reason_open();
    wp_segment *stacks = wp_outside_stacks_open(settings);
    int failure = wp_supervisor_prepare(&supervisor, command) ? 0 : errno;
    if (!failure) {
        wp_outside_meter_start(&outside, settings, command[0], supervisor.pid, stacks);
        failure = wp_supervisor_run(&supervisor);
        wp_outside_meter_stop(&outside, &supervisor);
    }
    if (failure) {
        if (made_directory)
            rmdir(settings->output);
        wp_refuse_program(command[0], failure);
    }
    wp_error error;
    /* An MPI job whose directory has gone to another run has said so itself. */
    bool is_settled = outside.hosts ? wp_directory_has_own_job(settings->output)
                                    : wp_directory_holds_results(settings->output);
    if (outside.has_own_job || is_settled)
        conclude_jobs(settings, wp_outside_meter_save_beside_jobs(&outside, command[0], &error)
                                    ? NULL
                                    : &error);
    else if (wp_outside_meter_save(&outside, &supervisor, command, &error))
        conclude_jobs(settings, NULL);
    else
        wp_complain("%s", error.text);
    wp_outside_meter_release(&outside);
    wp_supervisor_exit(&supervisor);
}

static bool may_supervise(const wp_settings *settings)
{
    if (!wp_processes_are_scarce())
        return true;
    wp_complain("ulimit -u leaves no process to spare, so only MPI, OpenMP and instrumented "
                "functions are measured, and the summary is left to 'wattpath report%s%.900s'",
                *settings->output ? " " : "", settings->output);
    return false;
}

static int run(wp_arguments *arguments)
{
    char **command = arguments->operands;
    wp_settings *settings = &arguments->settings;
    if (!*command)
        wp_refuse(WP_EXIT_REFUSED, "nothing to run: wattpath run %s", wp_run_command.usage);
    wp_check_program(command[0]);
    /* The outer run has checked its directory, and takes any number of jobs in it. */
    const char *outer = getenv(OUTER_RUN_VARIABLE);
    if (!outer || strcmp(outer, settings->output) != 0)
        wp_check_directory(settings->output);

    wp_check_filter_file(settings->filter_file);

    wp_error error;
    char **before = wp_copy_environment(NULL);
    if (!wp_sensors_check_choice(settings->sensors, &error) || !wp_preload_library(&error))
        wp_refuse(WP_EXIT_REFUSED, "%s", error.text);
    bool supervises = !outer && wp_launch_speaks() && may_supervise(settings),
         unnamed = !*settings->output;
    if (supervises)
        wp_directory_begin_run();
    if (supervises && unnamed) {
        make_default_directory(settings, command[0]);
        setenv("WATTPATH_OUTPUT", settings->output, true);
    }
    setenv(OUTER_RUN_VARIABLE, settings->output, true);
    wp_launch_mark_run();
    /* Without a size this may be a batch script, which has yet to call the launcher. */
    if (wp_launch_from_environment().size > 0)
        free(before);
    else if (!wp_forward_to_other_hosts(before, command, &error))
        wp_refuse(WP_EXIT_REFUSED, "%s", error.text);

    if (supervises)
        supervise(command, settings, unnamed);
    execvp(command[0], command);
    wp_refuse_program(command[0], errno);
}

const wp_command wp_run_command = {
    .name = "run",
    .usage = "[OPTION...] [--] COMMAND...",
    .purpose = "Measure a command, inside an MPI launcher or around it",
    .settings = "*",
    .runs_operands = true,
    .main = run,
};
