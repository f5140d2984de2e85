/* wattpath run */
#include "cli/command.h"

#include "analysis/naming/symbols.h"
#include "analysis/parts/words.h"
#include "base/centre.h"
#include "base/text.h"
#include "cli/centre/watch.h"
#include "cli/environment.h"
#include "cli/preflight.h"
#include "cli/run.h"
#include "cli/supervision/outside_meter.h"
#include "cli/supervision/reservation.h"
#include "cli/tariff.h"
#include "cli/text_report.h"
#include "format/results/directory.h"
#include "launch/launcher.h"
#include "os/limits.h"
#include "os/process.h"
#include "os/run_reason.h"
#include "sampling/outside_stacks.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Holds the directory that a `wattpath run` was asked for, if it has had to take another. */
#define ASKED_OUTPUT_VARIABLE "WATTPATH_ASKED_OUTPUT"

typedef struct {
    char **command;
    wp_settings *settings;
    bool is_inner;    /* it descends from another `wattpath run` */
    bool is_task;     /* of a step in which each task measures itself, unless MPI starts */
    bool is_reserved; /* by this process, alone or with the other tasks */
    bool made_directory;
} request;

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

static void print_summary(const wp_summary *summary, const char *directory,
                          const wp_settings *settings)
{
    fprintf(stderr, "\n%.*s\n", WP_SCREEN_COLUMNS,
            "-- wattpath --------------------------------------------------------------------");
    wp_print_results(stderr, summary, directory, settings);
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
        print_summary(&summary, directory, settings);
    fflush(stderr);
    wp_summary_release(&summary);
}

static void conclude_jobs(const wp_settings *settings, const wp_error *lost)
{
    /* The summary of the first has the later steps too, whose names are saved before it. */
    bool has_first = wp_directory_is_own(settings->output);
    wp_settings later = *settings;
    later.quiet |= has_first;
    char path[PATH_MAX];
    for (int job = 2;
         wp_directory_of_job(path, settings->output, job) && wp_directory_holds_results(path);
         job++)
        if (wp_directory_is_own(path))
            conclude_job(path, &later, NULL);
    if (has_first)
        conclude_job(settings->output, settings, lost);
}

/* Why the total of a command with jobs lacks something, or NULL. */
static const wp_error *save_beside_jobs(const wp_outside_meter *outside, const char *program)
{
    static wp_error lost;
    if (!wp_outside_meter_save_beside_jobs(outside, program, &lost))
        return &lost;
    int steps = wp_count_unseen_steps(outside->settings->output);
    wp_fail(&lost, "the total lacks the tasks of %d step%s in which nothing was profiled", steps,
            wp_plural((size_t)steps));
    return steps ? &lost : NULL;
}

static void conclude_command(const wp_outside_meter *outside, const wp_supervisor *ended,
                             char *const *command)
{
    const wp_settings *settings = outside->settings;
    wp_error error;
    /* An MPI job whose directory has gone to another run has said so itself. */
    bool is_settled = outside->hosts ? wp_directory_has_own_job(settings->output)
                                     : wp_directory_holds_results(settings->output);
    if (outside->has_own_job || is_settled)
        conclude_jobs(settings, save_beside_jobs(outside, command[0]));
    else if (wp_outside_meter_save(outside, ended, command, &error))
        conclude_jobs(settings, NULL);
    else
        wp_complain("%s", error.text);
}

/* The last task to end prints the summary, so that none has to wait. */
static void conclude_task(const wp_outside_meter *outside, const wp_supervisor *ended,
                          char *const *command)
{
    const wp_step_task *task = outside->task;
    const wp_settings *settings = outside->settings;
    wp_error error;
    if (task->rank == 0 && wp_directory_holds_results(task->own_directory))
        conclude_job(task->own_directory, settings, NULL);
    bool saved = wp_outside_meter_save(outside, ended, command, &error);
    if (saved && task->was_last)
        conclude_job(settings->output, settings, NULL);
    else if (task->rank == 0 && !saved)
        wp_complain("%s", error.text);
    else if (task->rank == 0 && !settings->quiet)
        wp_complain("the step's last task will print the summary, as does 'wattpath report %.900s'",
                    settings->output);
}

static void leave_directory(const request *asked, bool has_run)
{
    if (asked->is_reserved && wp_launch_speaks())
        wp_reservation_end(asked->settings->output);
    if (asked->made_directory && !has_run)
        rmdir(asked->settings->output);
}

/* Only jobs that have measured themselves are kept. */
static void conclude_yielded(const request *asked)
{
    if (wp_launch_speaks())
        conclude_jobs(asked->settings, NULL);
    wp_reservation_end(asked->settings->output);
    rmdir(asked->settings->output);
}

static _Noreturn void supervise(const request *asked)
{
    char *const *command = asked->command;
    wp_supervisor supervisor;
    wp_outside_meter outside = {0};
    wp_step_task own_task, *task = asked->is_task ? &own_task : NULL;
    if (task)
        wp_step_task_begin(task, asked->settings->output);
    wp_run_reason_open();
    wp_segment *stacks = wp_outside_stacks_open(asked->settings);
    int failure = wp_supervisor_prepare(&supervisor, command) ? 0 : errno;
    if (!failure) {
        wp_outside_meter_start(&outside, asked->settings, task, command[0], supervisor.pid, stacks);
        wp_watch_begin(asked->settings);
        failure = wp_supervisor_run(&supervisor);
        wp_watch_end(&supervisor);
        wp_outside_meter_stop(&outside, &supervisor);
    }
    if (failure) {
        leave_directory(asked, false);
        wp_refuse_program(command[0], failure);
    }
    /* In one piece, so that the output of other ranks does not land inside it. */
    static char buffer[16384];
    setvbuf(stderr, buffer, _IOFBF, sizeof buffer);
    if (wp_watch_has_yielded()) {
        conclude_yielded(asked);
    } else if (task && wp_step_task_end(task)) {
        conclude_task(&outside, &supervisor, command);
    } else if (wp_launch_speaks()) {
        conclude_command(&outside, &supervisor, command);
        leave_directory(asked, true);
    }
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

static void set_output(wp_settings *settings, const char *directory)
{
    wp_copy_text(settings->output, sizeof settings->output, directory);
    setenv(wp_serves_centre() ? WP_CENTRE_PREFIX "OUTPUT" : "WATTPATH_OUTPUT", directory, true);
}

/* The job has waited in a queue, so its directory must not cost it the run. */
static void reserve_directory(request *asked, const wp_batch_job *job)
{
    wp_settings *settings = asked->settings;
    asked->is_task = !asked->is_inner && wp_step_measures_tasks(asked->command);
    wp_reserver role = asked->is_task       ? WP_RESERVES_JOINTLY
                       : wp_launch_speaks() ? WP_RESERVES_ALONE
                                            : WP_FOLLOWS_RESERVATION;
    wp_reservation taken;
    bool has_place = wp_reserve(&taken, settings->output, asked->command[0], job, role);
    if (*taken.warning.text && wp_launch_speaks())
        wp_complain("%s", taken.warning.text);
    if (role != WP_FOLLOWS_RESERVATION && !has_place)
        setenv(WP_NO_OUTPUT_VARIABLE, "yes", true);
    if (!has_place)
        return;
    asked->is_reserved = role != WP_FOLLOWS_RESERVATION;
    asked->made_directory = taken.is_new;
    if (*settings->output && strcmp(settings->output, taken.path) != 0)
        setenv(ASKED_OUTPUT_VARIABLE, settings->output, true);
    set_output(settings, taken.path);
}

/* The outer run has checked its directory, and takes any number of jobs in it. */
static bool follow_outer_run(wp_settings *settings)
{
    const char *outer = getenv(WP_OUTER_RUN_VARIABLE), *asked = getenv(ASKED_OUTPUT_VARIABLE);
    if (outer && asked && strcmp(asked, settings->output) == 0)
        set_output(settings, outer);
    return outer && strcmp(outer, settings->output) == 0;
}

static void choose_directory(request *asked)
{
    if (follow_outer_run(asked->settings))
        return;
    unsetenv(ASKED_OUTPUT_VARIABLE);
    unsetenv(WP_TASK_OUTPUT_VARIABLE);
    unsetenv(WP_NO_OUTPUT_VARIABLE);
    wp_batch_job job;
    if (wp_batch_job_find(&job))
        reserve_directory(asked, &job);
    else
        wp_check_directory(asked->settings->output);
}

void wp_run_for_centre(char **command, wp_settings *settings)
{
    request asked = {command, settings};
    wp_batch_job job;
    if (wp_batch_job_find(&job))
        reserve_directory(&asked, &job);
    if (!asked.is_reserved || wp_processes_are_scarce() || !wp_watch_open())
        return;
    wp_directory_begin_run();
    supervise(&asked);
}

static int run(wp_arguments *arguments)
{
    char **command = arguments->operands;
    wp_settings *settings = &arguments->settings;
    if (!*command)
        wp_refuse(WP_EXIT_REFUSED, "nothing to run: wattpath run %s", wp_run_command.usage);
    wp_check_program(command[0]);
    wp_check_filter_file(settings->filter_file);

    wp_error error;
    char **before = wp_copy_environment(NULL);
    if (!wp_sensors_check_choice(settings->sensors, &error) || !wp_preload_library(&error))
        wp_refuse(WP_EXIT_REFUSED, "%s", error.text);
    request asked = {command, settings, .is_inner = getenv(WP_OUTER_RUN_VARIABLE)};
    choose_directory(&asked);
    /* Even so the ranks keep the library, or they would have to agree on dropping it. */
    bool has_no_output = getenv(WP_NO_OUTPUT_VARIABLE);
    bool supervises = !asked.is_inner && !has_no_output &&
                      (asked.is_task || (wp_launch_speaks() && may_supervise(settings)));
    if (supervises)
        wp_directory_begin_run();
    if (supervises && !*settings->output) {
        make_default_directory(settings, command[0]);
        setenv("WATTPATH_OUTPUT", settings->output, true);
        asked.made_directory = true;
    }
    setenv(WP_OUTER_RUN_VARIABLE, settings->output, true);
    wp_launch_mark_run();
    /* Without a size this may be a batch script, which has yet to call the launcher. */
    if (wp_launch_from_environment().size > 0)
        free(before);
    else if (!wp_forward_to_other_hosts(before, &error))
        wp_refuse(WP_EXIT_REFUSED, "%s", error.text);

    if (supervises)
        supervise(&asked);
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
