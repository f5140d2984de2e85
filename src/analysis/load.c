/* Reads a results directory into a summary: its first job, and the steps that follow. */
#include "analysis/summary.h"

#include "analysis/job_files.h"
#include "analysis/parts/words.h"
#include "analysis/step_sums.h"
#include "analysis/steps.h"
#include "format/results/interim.h"
#include "format/results/later_jobs.h"
#include "format/results/reader.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The jobs of one `wattpath run` have the same upper half of their run id. */
static bool are_of_one_command(uint64_t id, uint64_t other)
{
    return id >> 32 == other >> 32;
}

static const wp_skim *skim_of(const wp_summary_skimming *how)
{
    return how ? &how->files : NULL;
}

static bool load_command(wp_steps *steps, const wp_summary *first, const char *directory,
                         const wp_summary_skimming *how, wp_error *error)
{
    wp_skim skim = how ? how->files : (wp_skim){0};
    char path[PATH_MAX];
    uint64_t id = first->run_id >> 32 << 32 | 1;
    return !wp_directory_command_path(path, directory) || access(path, F_OK) != 0 ||
           wp_skim_results_file(path, how ? &skim : NULL, &id, wp_steps_add_record, steps, error);
}

static bool add_job(wp_steps *steps, wp_summary *first, int number, const wp_summary *job)
{
    steps->lacks_job |= !job->whole.is_known || !wp_steps_add_job(steps, wp_summary_latest(job));
    return wp_add_step(first, number, job);
}

/* It makes the total a lower bound, and says what is wrong in its own report. */
static bool add_lost_job(wp_steps *steps, wp_summary *first, int number)
{
    steps->lacks_job = true;
    return wp_add_step(first, number, NULL);
}

/* A gap in front of a step gets one row, however many jobs have been removed there. */
static bool load_later_jobs(wp_steps *steps, wp_summary *first, const char *directory,
                            const wp_summary_skimming *how)
{
    char path[PATH_MAX];
    wp_job_numbers numbers;
    bool whole = wp_find_later_jobs(&numbers, directory);
    for (size_t i = 0; whole && i < numbers.count; i++) {
        int job = numbers.items[i], expected = i ? numbers.items[i - 1] + 1 : 2;
        wp_summary later = {0};
        if (!wp_directory_of_job(path, directory, job) ||
            !wp_load_job(&later, path, skim_of(how), &(wp_error){""})) {
            whole = add_lost_job(steps, first, job);
        } else if (are_of_one_command(first->run_id, later.run_id)) {
            if (how)
                how->visit_job(how->context, path, &later);
            whole = (job == expected || add_lost_job(steps, first, expected)) &&
                    add_job(steps, first, job, &later);
        } else if (!first->steps.other_runs++) {
            first->steps.first_other_run = job;
        }
        wp_summary_release(&later);
    }
    free(numbers.items);
    return whole;
}

/* Another step may have used a GPU that the first job has not. */
static void drop_beside(wp_summary *first, const char *name)
{
    size_t kept = 0;
    for (size_t i = 0; i < first->beside.count; i++)
        if (strcmp(first->beside.items[i].name, name) != 0)
            first->beside.items[kept++] = first->beside.items[i];
    first->beside.count = kept;
}

static bool take_total(wp_summary *first, wp_steps *steps)
{
    for (size_t i = 0; i < steps->gpus.count; i++)
        drop_beside(first, steps->gpus.items[i].name);
    bool is_partial;
    first->whole = wp_steps_total(steps, &is_partial);
    return (!steps->lacks_job ||
            wp_summary_note(first,
                            "The total lacks a job whose results are damaged, empty or gone.")) &&
           (!is_partial || !first->whole.has_energy ||
            wp_summary_note(first, "Outside the MPI program only rank 0's processes were seen. For "
                                   "a full total, put 'wattpath run' around the launcher."));
}

static bool load_steps(wp_summary *first, const char *directory, const wp_summary_skimming *how,
                       wp_error *error)
{
    wp_steps steps = {0};
    /* Older results have no total. */
    bool has_total = !first->nodes.count || first->whole.is_known;
    bool loaded =
        (!has_total || load_command(&steps, first, directory, how, error)) &&
        ((add_job(&steps, first, 1, first) && load_later_jobs(&steps, first, directory, how) &&
          (!has_total || !steps.jobs.count || take_total(first, &steps))) ||
         wp_fail(error, "out of memory"));
    wp_steps_release(&steps);
    return loaded;
}

static bool note_other_runs(wp_summary *summary)
{
    int count = summary->steps.other_runs;
    return !count ||
           wp_summary_note(
               summary,
               "This report leaves out %d more job%s, in the subdirectories from job-%d on.", count,
               wp_plural((size_t)count), summary->steps.first_other_run);
}

static bool note_interim(wp_summary *summary, const char *directory, const wp_summary_skimming *how)
{
    uint64_t id = wp_interim_run_id(directory, skim_of(how));
    if (id && !are_of_one_command(id, summary->run_id))
        return wp_summary_note(summary, "The .interim files are the checkpoints of another run. To "
                                        "read them, move them to a directory of their own.");
    if (!id || id == summary->run_id || !summary->complete)
        return true;
    summary->whole.at_least = true;
    return wp_summary_note(summary, "The command around this job was killed, or is still going. "
                                    "The total lacks its time outside its jobs.");
}

bool wp_summary_skim(wp_summary *summary, const char *directory, const wp_summary_skimming *how,
                     wp_error *error)
{
    char base[PATH_MAX];
    bool is_alone = wp_first_step_alone(base, directory);
    if (!wp_load_job(summary, is_alone ? base : directory, skim_of(how), error))
        return false;
    if (how)
        how->visit_job(how->context, directory, summary);
    if (!is_alone && !load_steps(summary, directory, how, error))
        return false;
    return ((!is_alone || wp_add_step(summary, 1, summary)) && wp_add_whole_notes(summary) &&
            note_other_runs(summary) && (is_alone || note_interim(summary, directory, how))) ||
           wp_fail(error, "out of memory");
}

bool wp_summary_load(wp_summary *summary, const char *directory, wp_error *error)
{
    return wp_summary_skim(summary, directory, NULL, error);
}
