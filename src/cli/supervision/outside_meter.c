#include "cli/supervision/outside_meter.h"

#include "base/clock.h"
#include "base/scoped.h"
#include "base/text.h"
#include "cli/supervision/programs.h"
#include "energy/slurm/total.h"
#include "format/results/directory.h"
#include "launch/launcher.h"
#include "os/process.h"
#include "os/process_tree.h"
#include "os/run_reason.h"
#include "sampling/outside_stacks.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* The directory of a step holds the other tasks' results. */
bool wp_outside_meter_finds_job(const wp_outside_meter *outside)
{
    return outside->task ? wp_run_count(WP_RUN_MPI_JOB) > 0
                         : wp_directory_has_own_job(outside->settings->output);
}

static void read_command(wp_outside_meter *outside)
{
    const wp_topology *topology = &outside->meter->sensors.topology;
    wp_packages packages = wp_topology_allowed(topology, outside->pid);
    if (packages)
        outside->program.packages = packages;
    wp_cpus_of_thread(&outside->allowed, outside->pid);
    int64_t cpu_ns = outside->sampler.last
                         ? outside->cpu_ns
                         : wp_process_cpu_ns(outside->pid) + wp_descendants_cpu_ns(outside->pid);
    outside->cpu_so_far_ns = WP_MAX(outside->cpu_so_far_ns, cpu_ns);
}

/* Beside a job that measures itself, it only has to follow the times before and after that. */
static void slow_down(wp_outside_meter *outside, int64_t now_ns, int64_t cost_ns)
{
    if (!outside->has_own_job && now_ns >= outside->next_look_ns) {
        outside->next_look_ns = 2 * now_ns;
        outside->has_own_job = wp_outside_meter_finds_job(outside);
        if (outside->has_own_job)
            wp_slurm_dismiss(outside->slurm);
    }
    /* A sensor of power that is left for over 5 s has a gap. */
    int64_t affordable_ns = WP_MIN(WP_MIN(2000 * cost_ns, now_ns / 8), 4 * WP_NS_PER_S);
    if (outside->has_own_job)
        outside->sampler.interval_ns =
            WP_MAX(wp_neighbours_period_ns(now_ns) * 9 / 8, affordable_ns);
}

/* False once the task has proved to be an MPI rank that has nothing to report. */
static bool follow_siblings(wp_outside_meter *outside)
{
    bool has_mpi = wp_outside_meter_finds_job(outside);
    if (outside->meter->neighbours)
        outside->meter->neighbours->siblings = has_mpi ? 0 : wp_step_task_siblings(outside->task);
    if (!has_mpi || outside->task->rank == 0)
        return true;
    outside->sampler.interval_ns = 3600 * WP_NS_PER_S;
    return false;
}

static void take_sample(wp_outside_meter *outside, bool is_about_to_save)
{
    wp_meter *meter = outside->meter;
    int64_t now_ns = wp_monotonic_ns() - outside->started_ns, cost_ns = -wp_thread_cpu_ns();
    bool ends_period = !meter->sampled || is_about_to_save || wp_meter_period_ends(meter, now_ns);
    if (ends_period && outside->task && !follow_siblings(outside))
        return;
    if (ends_period)
        read_command(outside);
    outside->program.useful_ns = now_ns;
    wp_meter_sample(meter, &(wp_activity){now_ns, &outside->program, 1, &outside->cpu_so_far_ns,
                                          is_about_to_save, &outside->allowed, !ends_period});
    wp_outside_stacks_sample(outside->stacks, meter);
    if (!ends_period || is_about_to_save)
        return;
    wp_command_course_add(&outside->course, meter);
    slow_down(outside, now_ns, cost_ns + wp_thread_cpu_ns());
}

static void sample(void *context)
{
    wp_outside_meter *outside = context;
    WP_HOLD(&outside->lock);
    take_sample(outside, outside->sampler.last);
}

static void start_slurm(wp_outside_meter *outside, const char *command)
{
    wp_slurm_place place;
    if (outside->meter && !wp_meter_has_sensor(outside->meter) && !wp_is_launcher(command) &&
        wp_slurm_is_wanted(outside->settings) && wp_slurm_find_place(&place, 1))
        outside->slurm = wp_slurm_open(&place);
    wp_slurm_begin(outside->slurm);
}

static void take_from_slurm(wp_outside_meter *outside)
{
    wp_meter *meter = outside->meter;
    if (!outside->slurm || !meter || wp_meter_has_sensor(meter) ||
        wp_outside_meter_finds_job(outside))
        return;
    wp_slurm_total total =
        wp_slurm_conclude(outside->slurm, meter->origin_ns, meter->origin_ns + meter->now_ns);
    outside->slurm_note = total.note;
    if (total.joules > 0)
        wp_meter_take_total(meter, total.source, total.joules, total.includes_gpus);
}

void wp_outside_meter_start(wp_outside_meter *outside, const wp_settings *settings,
                            wp_step_task *task, const char *command, pid_t pid, wp_segment *stacks)
{
    *outside = (wp_outside_meter){.settings = settings,
                                  .task = task,
                                  .pid = pid,
                                  .next_look_ns = WP_NS_PER_S,
                                  .stacks = stacks,
                                  .lock = PTHREAD_MUTEX_INITIALIZER};
    wp_copy_text(outside->node_name, sizeof outside->node_name, settings->node_name);
    if (!*outside->node_name)
        gethostname(outside->node_name, sizeof outside->node_name - 1);
    wp_outside_stacks_start(stacks, pid, wp_is_launcher(command));
    if (settings->measure & WP_MEASURE_ENERGY)
        outside->meter = wp_meter_open(settings, 1);
    outside->host =
        (wp_metric_host){settings, .leads_node = true, .is_only_node = true, .is_outside = true};
    /* A job with MPI hosts the plugins itself. Some take seconds to start, which is then spared. */
    outside->hosts = !wp_is_launched(command);
    if (outside->hosts)
        wp_host_start(&outside->host);
    start_slurm(outside, command);
    outside->started_unix_s = time(NULL);
    outside->started_ns = wp_monotonic_ns();
    if (outside->meter) {
        outside->meter->origin_ns = outside->started_ns;
        wp_gpu_use_watch(outside->meter->gpus, &pid, 1);
        wp_meter_watch_neighbours(outside->meter, settings->sysfs, wp_directory_run_mark(), 0);
    }
    /* A node can have hundreds of tasks, and one thread's joules need no fine division. */
    int64_t interval_ns =
        task && !settings->interval_ns ? 100 * WP_NS_PER_MS : settings->interval_ns;
    if (outside->meter && !wp_periodic_start(&outside->sampler, interval_ns, sample, outside)) {
        wp_meter_close(outside->meter);
        outside->meter = NULL;
    }
}

int wp_count_unseen_steps(const char *directory)
{
    char path[PATH_MAX];
    int steps = wp_run_count(WP_RUN_SRUN);
    for (int job = 1;
         steps && wp_directory_of_job(path, directory, job) && wp_directory_holds_results(path);
         job++)
        steps -= wp_directory_is_own(path);
    return steps;
}

/* Those of srun's tasks, and of a launch's other ranks unless they are in the same job. */
static bool misses_processes(const wp_outside_meter *outside)
{
    const char *directory = outside->settings->output;
    bool has_mpi;
    if (outside->task)
        return !wp_outside_meter_finds_job(outside) && wp_run_count(WP_RUN_SRUN) > 0;
    return wp_count_unseen_steps(directory) > 0 ||
           (wp_launch_is_one_of_several() && wp_directory_ranks(directory, &has_mpi) <= 1 &&
            (!has_mpi || wp_launch_from_environment().size > 1));
}

void wp_outside_meter_stop(wp_outside_meter *outside, const wp_supervisor *ended)
{
    outside->elapsed_ns = wp_monotonic_ns() - outside->started_ns;
    outside->cpu_ns = ended->cpu_ns;
    wp_periodic_stop(&outside->sampler);
    if (outside->host.metrics.count && WIFSIGNALED(ended->status)) {
        wp_fail(&outside->note, "The metric plugins were not waited for, so some have no samples.");
    } else if (outside->hosts && !wp_outside_meter_finds_job(outside)) {
        wp_host_stop(&outside->host);
        wp_host_supply(&outside->host, outside->meter, &outside->note);
    } else if (*outside->settings->metric_plugins) {
        wp_fail(&outside->note, "Under a launcher, metric plugins need a program that uses MPI.");
    }
    take_from_slurm(outside);
    if (!outside->meter)
        return;
    outside->meter->misses_processes = misses_processes(outside);
    wp_meter_finish(outside->meter);
}

wp_meter *wp_outside_meter_so_far(wp_outside_meter *outside)
{
    if (!outside->meter)
        return NULL;
    take_sample(outside, true);
    wp_meter *copy = wp_meter_finish_copy(outside->meter);
    if (copy)
        copy->misses_processes = misses_processes(outside);
    return copy;
}

void wp_outside_meter_release(wp_outside_meter *outside)
{
    wp_meter_close(outside->meter);
    outside->meter = NULL;
    free(outside->course.points.items);
    wp_slurm_close(outside->slurm);
    wp_host_release(&outside->host);
}
