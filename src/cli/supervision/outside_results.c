#include "cli/supervision/outside_results.h"

#include "analysis/parts/words.h"
#include "base/secrets.h"
#include "base/text.h"
#include "cli/supervision/programs.h"
#include "code/static_mpi.h"
#include "format/results/meter_records.h"
#include "format/results/metric_records.h"
#include "launch/launcher.h"
#include "os/run_reason.h"
#include "sampling/outside_stacks.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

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
    bool is_launched = *command && wp_is_launched(*command);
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

static void write_coverage(wp_writer *writer, const wp_outside_meter *outside)
{
    wp_sentence note = {0};
    wp_say(&note, "No MPI %swas measured, so no efficiency is claimed. Time and energy cover %s",
           has_own_profile(outside) ? "between the tasks " : "", coverage(outside));
    wp_write_note(writer, note.text);
}

static void write_ending(wp_writer *writer, const wp_supervisor *ended)
{
    if (WIFSIGNALED(ended->status)) {
        wp_sentence note = {0};
        wp_say(&note, "The command was ended by signal %d (%s).", WTERMSIG(ended->status),
               strsignal(WTERMSIG(ended->status)));
        wp_write_note(writer, note.text);
    } else if (WEXITSTATUS(ended->status)) {
        wp_write(writer, &(wp_record){WP_RECORD_EXIT, .exit = {WEXITSTATUS(ended->status)}});
    }
}

static void write_energy(wp_writer *writer, const wp_outside_meter *outside, const wp_meter *meter,
                         int64_t elapsed_ns)
{
    wp_write_energy(writer, meter);
    wp_write_power(writer, meter);
    wp_write_whole(writer, meter, outside->started_ns, outside->started_ns + elapsed_ns);
}

void wp_outside_write_so_far(wp_writer *writer, const wp_outside_meter *outside,
                             const wp_meter *meter, const wp_saved_record *saved)
{
    int rank = wp_outside_rank(outside);
    wp_write(writer, &(wp_record){WP_RECORD_NODE, .node = {rank, outside->node_name}});
    wp_write(writer, &(wp_record){WP_RECORD_SAVED, .saved = *saved});
    write_coverage(writer, outside);
    if (outside->stacks)
        wp_write_note(writer, "Without MPI or OpenMP, stacks are saved only as the command ends.");
    write_energy(writer, outside, meter, saved->at_ns);
    wp_write(writer, &(wp_record){WP_RECORD_RANK, .rank = {rank, .elapsed_ns = saved->at_ns}});
    wp_write_thread(writer, saved->at_ns, meter, 0);
}

static void write_node(wp_writer *writer, const wp_outside_meter *outside,
                       const wp_supervisor *ended, char *const *command)
{
    int rank = wp_outside_rank(outside);
    wp_write(writer, &(wp_record){WP_RECORD_NODE, .node = {rank, outside->node_name}});
    write_coverage(writer, outside);
    write_ending(writer, ended);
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
    write_energy(writer, outside, outside->meter, outside->elapsed_ns);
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

void wp_outside_describe(wp_outside_run *run, const wp_outside_meter *outside, char *const *command)
{
    int ranks = outside->task ? outside->task->size : 1;
    *run = (wp_outside_run){
        {.command = run->line,
         .mpi_library = "",
         .started_unix_s = outside->started_unix_s,
         .ranks = ranks,
         .nodes = ranks,
         .measure = outside->settings->measure & (WP_MEASURE_ENERGY | WP_MEASURE_STACKS)}};
    join_words(run->line, sizeof run->line, command);
    wp_run_find_owner(&run->record, &run->owner);
}

static bool save_alone(const wp_directory *directory, const wp_writer *file, wp_run_record *run,
                       wp_error *error)
{
    run->finished = true;
    return wp_directory_save_node(directory, 0, file->data, file->size, false, error) &&
           wp_directory_save_manifest(directory, run, error);
}

bool wp_outside_save(const wp_outside_meter *outside, const wp_supervisor *ended,
                     char *const *command, wp_error *error)
{
    wp_step_task *task = outside->task;
    wp_outside_run run;
    wp_outside_describe(&run, outside, command);
    wp_directory alone;
    if (!task && !wp_directory_claim(&alone, outside->settings->output, &run.record, error))
        return false;
    wp_writer writer;
    wp_writer_begin(&writer, task ? task->directory.run_id : alone.run_id);
    write_node(&writer, outside, ended, command);
    bool saved = (wp_writer_finish(&writer) || wp_fail(error, "out of memory")) &&
                 (task ? wp_step_task_save(task, &writer, &run.record, error)
                       : save_alone(&alone, &writer, &run.record, error));
    free(writer.data);
    return saved;
}

/* Most of its time can be a wait in the queue, and on a login node. */
static bool asks_for_nodes(const char *command)
{
    return !getenv("SLURM_JOB_ID") && wp_list_holds("srun salloc sbatch", " ", basename(command));
}

bool wp_outside_save_beside_jobs(const wp_outside_meter *outside, const char *program,
                                 wp_error *error)
{
    const char *directory = outside->settings->output;
    wp_command_record command = {wp_unix_ns_at(outside->started_ns), outside->elapsed_ns,
                                 outside->node_name, outside->cpu_ns,
                                 wp_launch_is_one_of_several()};
    return asks_for_nodes(program) || !wp_directory_is_own(directory) ||
           wp_command_course_save(&outside->course, outside->meter, command, directory, error);
}
