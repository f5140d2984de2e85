#include "cli/supervision/outside_meter.h"

#include "analysis/parts/words.h"
#include "base/clock.h"
#include "base/secrets.h"
#include "base/text.h"
#include "cli/supervision/programs.h"
#include "code/static_mpi.h"
#include "energy/slurm/total.h"
#include "format/results/directory.h"
#include "format/results/meter_records.h"
#include "format/results/metric_records.h"
#include "format/results/owner.h"
#include "launch/launcher.h"
#include "os/process.h"
#include "os/process_tree.h"
#include "os/run_reason.h"
#include "sampling/outside_stacks.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* The directory of a step holds the other tasks' results. */
static bool find_own_job(const wp_outside_meter *outside)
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
        outside->has_own_job = find_own_job(outside);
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
    bool has_mpi = find_own_job(outside);
    if (outside->meter->neighbours)
        outside->meter->neighbours->siblings = has_mpi ? 0 : wp_step_task_siblings(outside->task);
    if (!has_mpi || outside->task->rank == 0)
        return true;
    outside->sampler.interval_ns = 3600 * WP_NS_PER_S;
    return false;
}

static void sample(void *context)
{
    wp_outside_meter *outside = context;
    wp_meter *meter = outside->meter;
    int64_t now_ns = wp_monotonic_ns() - outside->started_ns, cost_ns = -wp_thread_cpu_ns();
    bool is_last = outside->sampler.last;
    bool ends_period = !meter->sampled || is_last || wp_meter_period_ends(meter, now_ns);
    if (ends_period && outside->task && !follow_siblings(outside))
        return;
    if (ends_period)
        read_command(outside);
    outside->program.useful_ns = now_ns;
    wp_meter_sample(meter, &(wp_activity){now_ns, &outside->program, 1, &outside->cpu_so_far_ns,
                                          is_last, &outside->allowed, !ends_period});
    wp_outside_stacks_sample(outside->stacks, meter);
    if (!ends_period || is_last)
        return;
    wp_command_course_add(&outside->course, meter);
    slow_down(outside, now_ns, cost_ns + wp_thread_cpu_ns());
}

/* A job with MPI hosts the plugins itself. Some take seconds to start, which is then spared. */
static bool has_mpi_for_certain(const char *command)
{
    return wp_is_launcher(command) || wp_launch_from_environment().size > 0;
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
    if (!outside->slurm || !meter || wp_meter_has_sensor(meter) || find_own_job(outside))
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
                                  .stacks = stacks};
    wp_copy_text(outside->node_name, sizeof outside->node_name, settings->node_name);
    if (!*outside->node_name)
        gethostname(outside->node_name, sizeof outside->node_name - 1);
    wp_outside_stacks_start(stacks, pid, wp_is_launcher(command));
    if (settings->measure & WP_MEASURE_ENERGY)
        outside->meter = wp_meter_open(settings, 1);
    outside->host =
        (wp_metric_host){settings, .leads_node = true, .is_only_node = true, .is_outside = true};
    outside->hosts = !has_mpi_for_certain(command);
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
        return !find_own_job(outside) && wp_run_count(WP_RUN_SRUN) > 0;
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
    } else if (outside->hosts && !find_own_job(outside)) {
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

void wp_outside_meter_release(wp_outside_meter *outside)
{
    wp_meter_close(outside->meter);
    outside->meter = NULL;
    free(outside->course.points.items);
    wp_slurm_close(outside->slurm);
    wp_host_release(&outside->host);
}

/* A program that is static all through has loaded no library that could have said so. */
static bool find_static_mpi(char *const *command, bool is_launched, wp_sentence *reason)
{
    char path[PATH_MAX];
    for (char *const *word = command; *word && (is_launched || word == command); word++)
        if (wp_find_program(*word, path) == 0 && wp_file_contains_mpi(path)) {
            wp_say(reason, WP_STATIC_MPI_REASON, basename(path));
            return true;
        }
    return false;
}

static void write_reason(wp_writer *writer, char *const *command)
{
    wp_sentence note = {0};
    bool is_launched = *command && has_mpi_for_certain(*command);
    if (wp_run_reason())
        wp_say(&note, "%s", wp_run_reason());
    else if (!find_static_mpi(command, is_launched, &note) && is_launched)
        wp_say(&note, "No MPI call reached wattpath under this launcher: the program makes none, "
                      "links its MPI statically, or did not get LD_PRELOAD");
    if (!*note.text)
        return;
    *note.text = (char)toupper(*note.text);
    if (note.text[strlen(note.text) - 1] != '.')
        wp_say(&note, ".");
    wp_write_note(writer, note.text);
}

static const char *coverage(const wp_outside_meter *outside)
{
    if (wp_run_count(WP_RUN_SRUN))
        return "the command's own processes on this node, and not the tasks that srun has started. "
               "To cover those, put 'wattpath run' behind srun instead.";
    if (outside->task)
        return "each task of the step as a rank, from its start to its end.";
    return wp_launch_is_one_of_several() ? "only rank 0's process, from its start to its end."
                                         : "the whole command, on this node only.";
}

static bool has_own_profile(const wp_outside_meter *outside)
{
    return outside->task && wp_directory_holds_results(outside->task->own_directory);
}

static void write_notes(wp_writer *writer, const wp_outside_meter *outside,
                        const wp_supervisor *ended)
{
    wp_sentence note = {0};
    wp_say(&note, "No MPI %swas measured, so no efficiency is claimed. Time and energy cover %s",
           has_own_profile(outside) ? "between the tasks " : "", coverage(outside));
    wp_write_note(writer, note.text);
    if (WIFSIGNALED(ended->status)) {
        note = (wp_sentence){0};
        wp_say(&note, "The command was ended by signal %d (%s).", WTERMSIG(ended->status),
               strsignal(WTERMSIG(ended->status)));
        wp_write_note(writer, note.text);
    } else if (WEXITSTATUS(ended->status)) {
        wp_write(writer, &(wp_record){WP_RECORD_EXIT, .exit = {WEXITSTATUS(ended->status)}});
    }
}

static void write_node(wp_writer *writer, const wp_outside_meter *outside,
                       const wp_supervisor *ended, char *const *command)
{
    int rank = outside->task ? outside->task->rank : 0;
    wp_write(writer, &(wp_record){WP_RECORD_NODE, .node = {rank, outside->node_name}});
    write_notes(writer, outside, ended);
    if (has_own_profile(outside))
        wp_write_note(writer, "Tasks have profiles of their own, in the subdirectories task-N.");
    else
        write_reason(writer, command);
    if (*outside->note.text)
        wp_write_note(writer, outside->note.text);
    if (*outside->slurm_note.text)
        wp_write_note(writer, outside->slurm_note.text);
    for (size_t i = 0; i < outside->host.remarks.count; i++)
        wp_write_note(writer, outside->host.remarks.items[i].text);
    wp_write_energy(writer, outside->meter);
    wp_write_power(writer, outside->meter);
    wp_write_whole(writer, outside->meter, outside->started_ns,
                   outside->started_ns + outside->elapsed_ns);
    for (size_t i = 0; i < outside->host.metrics.count; i++)
        wp_write_metric(writer, &outside->host.metrics.items[i].series.summary);
    wp_write(writer,
             &(wp_record){WP_RECORD_RANK, .rank = {rank, .finished = WIFEXITED(ended->status),
                                                   .elapsed_ns = outside->elapsed_ns}});
    wp_write_thread(writer, outside->elapsed_ns, outside->meter, 0);
    double joules = outside->meter ? wp_meter_result(outside->meter, 0).useful_j : 0;
    wp_usage_record usage = {ended->io.read_bytes, ended->io.written_bytes, ended->peak_bytes};
    wp_write(writer, &(wp_record){WP_RECORD_USAGE, .usage = usage});
    wp_outside_stacks_write(has_own_profile(outside) ? NULL : outside->stacks, writer,
                            &(wp_command_totals){outside->started_ns + outside->elapsed_ns,
                                                 outside->elapsed_ns, outside->cpu_ns, joules,
                                                 outside->meter});
}

static void join_words(char *line, size_t size, char *const *words)
{
    size_t length = 0;
    for (; *words && length < size; words++) {
        wp_copy_text(line + length, size - length, *words);
        length += strlen(line + length) + 1;
    }
    wp_join_without_secrets(line, length);
}

static bool save_alone(const wp_directory *directory, const wp_writer *file, wp_run_record *run,
                       wp_error *error)
{
    run->finished = true;
    return wp_directory_save_node(directory, 0, file->data, file->size, false, error) &&
           wp_directory_save_manifest(directory, run, error);
}

bool wp_outside_meter_save(const wp_outside_meter *outside, const wp_supervisor *ended,
                           char *const *command, wp_error *error)
{
    char line[WP_TEXT_LIMIT] = "";
    join_words(line, sizeof line, command);
    wp_step_task *task = outside->task;
    wp_run_record run = {.command = line,
                         .mpi_library = "",
                         .started_unix_s = outside->started_unix_s,
                         .ranks = task ? task->size : 1,
                         .nodes = task ? task->size : 1,
                         .measure =
                             outside->settings->measure & (WP_MEASURE_ENERGY | WP_MEASURE_STACKS)};
    wp_run_owner owner;
    wp_run_find_owner(&run, &owner);
    wp_directory alone;
    if (!task && !wp_directory_claim(&alone, outside->settings->output, &run, error))
        return false;
    wp_writer writer;
    wp_writer_begin(&writer, task ? task->directory.run_id : alone.run_id);
    write_node(&writer, outside, ended, command);
    bool saved = (wp_writer_finish(&writer) || wp_fail(error, "out of memory")) &&
                 (task ? wp_step_task_save(task, &writer, &run, error)
                       : save_alone(&alone, &writer, &run, error));
    free(writer.data);
    return saved;
}

/* Most of its time can be a wait in the queue, and on a login node. */
static bool asks_for_nodes(const char *command)
{
    return !getenv("SLURM_JOB_ID") && wp_list_holds("srun salloc sbatch", " ", basename(command));
}

bool wp_outside_meter_save_beside_jobs(const wp_outside_meter *outside, const char *program,
                                       wp_error *error)
{
    const char *directory = outside->settings->output;
    wp_command_record command = {wp_unix_ns_at(outside->started_ns), outside->elapsed_ns,
                                 outside->node_name, outside->cpu_ns,
                                 wp_launch_is_one_of_several()};
    return asks_for_nodes(program) || !wp_directory_is_own(directory) ||
           wp_command_course_save(&outside->course, outside->meter, command, directory, error);
}
