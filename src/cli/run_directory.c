#include "cli/run_directory.h"

#include "base/centre.h"
#include "base/text.h"
#include "cli/preflight.h"
#include "cli/printing/messages.h"
#include "cli/supervision/reservation.h"
#include "cli/supervision/step_tasks.h"
#include "launch/launcher.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Holds the directory that a `wattpath run` was asked for, if it has had to take another. */
#define ASKED_OUTPUT_VARIABLE "WATTPATH_ASKED_OUTPUT"

static void set_output(wp_settings *settings, const char *directory)
{
    wp_copy_text(settings->output, sizeof settings->output, directory);
    setenv(wp_serves_centre() ? WP_CENTRE_PREFIX "OUTPUT" : "WATTPATH_OUTPUT", directory, true);
}

/* The job has waited in a queue, so its directory must not cost it the run. */
void wp_reserve_directory(wp_run_request *asked, const wp_batch_job *job)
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

void wp_choose_directory(wp_run_request *asked)
{
    if (follow_outer_run(asked->settings))
        return;
    unsetenv(ASKED_OUTPUT_VARIABLE);
    unsetenv(WP_TASK_OUTPUT_VARIABLE);
    unsetenv(WP_NO_OUTPUT_VARIABLE);
    wp_batch_job job;
    if (wp_batch_job_find(&job))
        wp_reserve_directory(asked, &job);
    else
        wp_check_directory(asked->settings->output);
}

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

void wp_make_default_directory(wp_run_request *asked)
{
    make_default_directory(asked->settings, asked->command[0]);
    setenv("WATTPATH_OUTPUT", asked->settings->output, true);
    asked->made_directory = true;
}

void wp_leave_directory(const wp_run_request *asked, bool has_run)
{
    if (asked->is_reserved && wp_launch_speaks())
        wp_reservation_end(asked->settings->output);
    if (asked->made_directory && !has_run)
        rmdir(asked->settings->output);
}
