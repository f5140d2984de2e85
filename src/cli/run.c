/* wattpath run */
#include "cli/command.h"

#include "cli/centre/watch.h"
#include "cli/conclusion.h"
#include "cli/environment.h"
#include "cli/preflight.h"
#include "cli/run.h"
#include "cli/run_directory.h"
#include "cli/supervision/outside_saver.h"
#include "cli/supervision/reservation.h"
#include "launch/launcher.h"
#include "os/limits.h"
#include "os/process.h"
#include "os/run_reason.h"
#include "sampling/outside_stacks.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

/* Only jobs that have measured themselves are kept. */
static void conclude_yielded(const wp_run_request *asked)
{
    if (wp_launch_speaks())
        wp_conclude_jobs(asked->settings);
    wp_reservation_end(asked->settings->output);
    rmdir(asked->settings->output);
}

static void conclude(const wp_run_request *asked, wp_outside_saver *saver)
{
    /* In one piece, so that the output of other ranks does not land inside it. */
    static char buffer[16384];
    setvbuf(stderr, buffer, _IOFBF, sizeof buffer);
    wp_step_task *task = saver->outside->task;
    if (wp_watch_has_yielded()) {
        wp_outside_saver_withdraw(saver, true);
        conclude_yielded(asked);
    } else if (task && wp_step_task_end(task)) {
        wp_conclude_task(saver);
    } else if (wp_launch_speaks()) {
        wp_conclude_command(saver);
        wp_leave_directory(asked, true);
    } else {
        wp_outside_saver_withdraw(saver, true);
    }
}

static _Noreturn void supervise(const wp_run_request *asked)
{
    char *const *command = asked->command;
    wp_supervisor supervisor;
    wp_outside_meter outside = {0};
    wp_outside_saver saver = {&outside, &supervisor, command, wp_watch_has_yielded};
    wp_step_task own_task, *task = asked->is_task ? &own_task : NULL;
    if (task)
        wp_step_task_begin(task, asked->settings->output);
    wp_run_reason_open();
    wp_segment *stacks = wp_outside_stacks_open(asked->settings);
    int failure = wp_supervisor_prepare(&supervisor, command) ? 0 : errno;
    if (!failure) {
        wp_outside_meter_start(&outside, asked->settings, task, command[0], supervisor.pid, stacks);
        wp_outside_saver_start(&saver);
        wp_watch_begin(asked->settings);
        failure = wp_supervisor_run(&supervisor);
        wp_watch_end(&supervisor);
        wp_outside_saver_stop(&saver);
        wp_outside_meter_stop(&outside, &supervisor);
    }
    if (failure) {
        wp_leave_directory(asked, false);
        wp_refuse_program(command[0], failure);
    }
    conclude(asked, &saver);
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

void wp_run_for_centre(char **command, wp_settings *settings)
{
    wp_run_request asked = {command, settings};
    wp_batch_job job;
    if (wp_batch_job_find(&job))
        wp_reserve_directory(&asked, &job);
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
    wp_run_request asked = {command, settings, .is_inner = getenv(WP_OUTER_RUN_VARIABLE)};
    wp_choose_directory(&asked);
    /* Even so the ranks keep the library, or they would have to agree on dropping it. */
    bool has_no_output = getenv(WP_NO_OUTPUT_VARIABLE);
    bool supervises = !asked.is_inner && !has_no_output &&
                      (asked.is_task || (wp_launch_speaks() && may_supervise(settings)));
    if (supervises)
        wp_directory_begin_run();
    if (supervises && !*settings->output)
        wp_make_default_directory(&asked);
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
