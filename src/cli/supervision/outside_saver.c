#include "cli/supervision/outside_saver.h"

#include "base/clock.h"
#include "base/scoped.h"
#include "base/text.h"
#include "cli/supervision/outside_results.h"
#include "energy/job_energy.h"
#include "format/results/interim.h"
#include "launch/launcher.h"
#include "os/process.h"

#include <math.h>
#include <stdlib.h>

static void find_power_lately(wp_outside_saver *saver, const wp_meter *meter,
                              wp_saved_record *saved)
{
    wp_job_energy energy = meter ? wp_job_energy_of(meter) : (wp_job_energy){0};
    double joules = energy.processor_j + energy.gpu_j;
    if (saver->before.at_ns)
        saved->lately_ns = saved->at_ns - saver->before.at_ns;
    /* A slow sensor takes over from the estimate once it has moved. */
    if (saved->lately_ns > 0 && meter && meter->basis == saver->before.basis &&
        joules >= saver->before.joules)
        saved->lately_mw =
            llround(1e3 * (joules - saver->before.joules) / wp_seconds((double)saved->lately_ns));
    /* A save at SIGTERM may come just before one of the schedule. */
    if (!saved->number)
        return;
    saver->before.at_ns = saved->at_ns;
    saver->before.joules = joules;
    saver->before.basis = meter ? meter->basis : WP_BASIS_ESTIMATE;
}

static void write_file(wp_outside_saver *saver, wp_writer *file, const wp_checkpoint *checkpoint)
{
    wp_outside_meter *outside = saver->outside;
    WP_HOLD(&outside->lock);
    wp_meter *meter = wp_outside_meter_so_far(outside);
    wp_saved_record saved = {checkpoint->number,
                             meter ? meter->now_ns : wp_monotonic_ns() - outside->started_ns,
                             wp_read_clock_ns(CLOCK_REALTIME),
                             checkpoint->next_ns,
                             WP_UNKNOWN,
                             WP_UNKNOWN};
    find_power_lately(saver, meter, &saved);
    wp_outside_write_so_far(file, outside, meter, &saved);
    wp_meter_free_copy(meter);
}

/* If this fails, so will the save at the end, which says why. */
static void save(wp_outside_saver *saver, const wp_checkpoint *checkpoint)
{
    wp_outside_run run;
    wp_outside_describe(&run, saver->outside, saver->command);
    saver->has_saved = true;
    if (saver->is_superseded) {
        wp_interim_save(&saver->directory, &run.record, 0, NULL);
        return;
    }
    wp_writer file;
    wp_writer_begin(&file, saver->directory.run_id);
    write_file(saver, &file, checkpoint);
    if (wp_writer_finish(&file))
        wp_interim_save(&saver->directory, &run.record, wp_outside_rank(saver->outside), &file);
    free(file.data);
}

static void attend(void *context)
{
    wp_outside_saver *saver = context;
    if (saver->is_superseded || saver->thread.last)
        return;
    int terminations = saver->supervisor->terminations;
    wp_checkpoint checkpoint =
        wp_schedule_plan(&saver->schedule, terminations != saver->terminations);
    saver->terminations = terminations;
    bool is_due = checkpoint.number || checkpoint.is_urgent;
    bool has_yielded = saver->has_yielded();
    saver->is_superseded = has_yielded || (is_due && wp_outside_meter_finds_job(saver->outside));
    bool stays_marked = !has_yielded && !saver->outside->task;
    if (saver->is_superseded)
        wp_outside_saver_withdraw(saver, !stays_marked);
    if (is_due && (!saver->is_superseded || stays_marked))
        save(saver, &checkpoint);
}

void wp_outside_saver_start(wp_outside_saver *saver)
{
    const wp_outside_meter *outside = saver->outside;
    /* A rank that starts late would take the files for those of an earlier run. */
    if (!outside->task && wp_launch_is_one_of_several())
        return;
    wp_copy_text(saver->directory.path, sizeof saver->directory.path, outside->settings->output);
    saver->directory.run_id = wp_directory_outside_run_id();
    /* A node's tasks together write as often as the node of an MPI job. */
    int64_t tasks = outside->task ? WP_MAX(outside->task->local_size, 1) : 1;
    int64_t interval_ns = WP_MIN(outside->settings->checkpoint_ns, INT64_MAX / 4 / tasks);
    saver->schedule = wp_schedule_start(interval_ns * tasks);
    wp_periodic_start(&saver->thread, saver->schedule.tick_ns, attend, saver);
}

void wp_outside_saver_stop(wp_outside_saver *saver)
{
    wp_periodic_stop(&saver->thread);
}

void wp_outside_saver_withdraw(wp_outside_saver *saver, bool with_manifest)
{
    const wp_step_task *task = saver->outside->task;
    if (saver->has_saved || (task && with_manifest && (task->was_last || task->rank == 0)))
        wp_interim_remove(&saver->directory, wp_outside_rank(saver->outside), with_manifest);
}
