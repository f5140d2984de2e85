/* Reads a results directory into a summary. */
#include "analysis/summary.h"

#include "analysis/steps.h"
#include "analysis/whole_job.h"
#include "format/results/directory.h"
#include "format/results/reader.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    wp_summary *summary;
    const char *directory;
    wp_skim *skim; /* NULL to read all */
    uint64_t run_id;
    int64_t node; /* whose file is being read */
    bool node_named;
} loader;

static bool visit_manifest(void *context, const wp_record *record, wp_error *error)
{
    if (record->kind == WP_RECORD_NODE)
        return wp_fail(error, "this is the file of a node, not a manifest");
    return wp_summary_add(((loader *)context)->summary, record, error);
}

static bool visit_node(void *context, const wp_record *record, wp_error *error)
{
    loader *load = context;
    bool names_node = record->kind == WP_RECORD_NODE;
    if (names_node == load->node_named || (names_node && record->node.index != load->node))
        return wp_fail(error, "this is not the file of node %" PRId64, load->node);
    load->node_named = true;
    return wp_summary_add(load->summary, record, error);
}

static bool visit_exit(void *summary, const wp_record *record, wp_error *error)
{
    return record->kind == WP_RECORD_AFTER ? wp_summary_add(summary, record, error)
                                           : wp_fail(error, "this is not the file of an exit");
}

static bool load_exit(loader *load, wp_error *error)
{
    char path[PATH_MAX];
    return !wp_directory_exit_path(path, load->directory, load->node) || access(path, F_OK) != 0 ||
           wp_skim_results_file(path, load->skim, &load->run_id, visit_exit, load->summary, error);
}

static bool load_node(loader *load, int64_t node, wp_error *error)
{
    char path[PATH_MAX];
    if (!wp_directory_node_path(path, load->directory, node))
        return wp_fail(error, "%s: %s", load->directory, strerror(errno));
    load->node = node;
    load->node_named = false;
    return wp_skim_results_file(path, load->skim, &load->run_id, visit_node, load, error) &&
           (load->node_named || wp_fail(error, "%s: there is no 'node' record", path)) &&
           load_exit(load, error);
}

/* N for the file of node N, otherwise -1. */
static int64_t node_of(const struct dirent *entry)
{
    const char *digits = entry->d_name + strcspn(entry->d_name, "0123456789");
    int64_t node = strtoll(digits, NULL, 10);
    char path[PATH_MAX];
    return wp_directory_node_path(path, "", node) && strcmp(path + 1, entry->d_name) == 0 ? node
                                                                                          : -1;
}

static int is_node_file(const struct dirent *entry)
{
    return node_of(entry) >= 0;
}

/* Any file of a run that did not finish may be absent, so the directory says which to read. */
static bool load_surviving_nodes(loader *load, wp_error *error)
{
    struct dirent **entries;
    int count = scandir(load->directory, &entries, is_node_file, versionsort);
    if (count < 0)
        return wp_fail(error, "%s: %s", load->directory, strerror(errno));
    bool loaded = true;
    for (int i = 0; i < count; i++) {
        loaded = loaded && load_node(load, node_of(entries[i]), error);
        free(entries[i]);
    }
    free(entries);
    return loaded;
}

static bool load_nodes(loader *load, wp_error *error)
{
    if (!load->summary->run.finished)
        return load_surviving_nodes(load, error);
    for (int64_t node = 0; node < load->summary->run.nodes; node++)
        if (!load_node(load, node, error))
            return false;
    return true;
}

static bool visit_places(void *summary, const wp_record *record, wp_error *error)
{
    return record->kind == WP_RECORD_PLACE || record->kind == WP_RECORD_SYMBOL ||
                   record->kind == WP_RECORD_SCOPE
               ? wp_summary_add(summary, record, error)
               : wp_fail(error, "this is not a file of places");
}

static bool load_places(loader *load, wp_error *error)
{
    char path[PATH_MAX];
    return load->skim || !wp_directory_places_path(path, load->directory) ||
           access(path, F_OK) != 0 ||
           wp_read_results_file(path, &load->run_id, visit_places, load->summary, error);
}

static bool load_job(wp_summary *summary, const char *directory, const wp_summary_skimming *how,
                     wp_error *error)
{
    *summary = (wp_summary){0};
    char manifest[PATH_MAX];
    if (!wp_directory_manifest_path(manifest, directory) || access(directory, F_OK) != 0)
        return wp_fail(error, "%s: %s", directory, strerror(errno));
    if (access(manifest, F_OK) != 0)
        return wp_fail(error, "%s is not a results directory: %s: %s", directory, manifest,
                       strerror(errno));
    wp_skim skim = how ? how->files : (wp_skim){0};
    loader load = {.summary = summary, .directory = directory, .skim = how ? &skim : NULL};
    if (!wp_skim_results_file(manifest, load.skim, &load.run_id, visit_manifest, &load, error) ||
        (summary->run.ranks && !(load_nodes(&load, error) && load_places(&load, error))))
        return false;
    summary->run_id = load.run_id;
    wp_error cause;
    return wp_summary_finish(summary, &cause) || wp_fail(error, "%s: %s", manifest, cause.text);
}

/* The jobs of one `wattpath run` have the same upper half of their run id. */
static bool are_of_one_command(uint64_t id, uint64_t other)
{
    return id >> 32 == other >> 32;
}

static bool load_command(wp_steps *steps, const wp_summary *first, const char *directory,
                         const wp_summary_skimming *how, wp_error *error)
{
    char path[PATH_MAX];
    wp_skim skim = how ? how->files : (wp_skim){0};
    uint64_t id = first->run_id >> 32 << 32 | 1;
    return !wp_directory_command_path(path, directory) || access(path, F_OK) != 0 ||
           wp_skim_results_file(path, how ? &skim : NULL, &id, wp_steps_add_record, steps, error);
}

static void add_job(wp_steps *steps, const wp_summary *job)
{
    steps->lacks_job |= !job->whole.is_known || !wp_steps_add_job(steps, job);
}

static bool visit_job(const wp_summary_skimming *how, const char *directory, const wp_summary *job)
{
    if (how)
        how->visit_job(how->context, directory, job);
    return true;
}

/* One that is damaged makes the total a lower bound, and says what is wrong in its own report. */
static void load_later_jobs(wp_steps *steps, const wp_summary *first, const char *directory,
                            const wp_summary_skimming *how)
{
    char path[PATH_MAX];
    for (int job = 2; wp_directory_of_job(path, directory, job) && wp_directory_holds_results(path);
         job++) {
        wp_summary later;
        if (!load_job(&later, path, how, &(wp_error){""}))
            steps->lacks_job = true;
        else if (are_of_one_command(first->run_id, later.run_id) && visit_job(how, path, &later))
            add_job(steps, &later);
        wp_summary_release(&later);
    }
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
            wp_summary_note(first, "The total lacks a job whose results are damaged or empty.")) &&
           (!is_partial || !first->whole.has_energy ||
            wp_summary_note(first, "Outside the MPI program only rank 0's processes were seen. For "
                                   "a full total, put 'wattpath run' around the launcher."));
}

static bool load_steps(wp_summary *first, const char *directory, const wp_summary_skimming *how,
                       wp_error *error)
{
    wp_steps steps = {0};
    bool loaded = load_command(&steps, first, directory, how, error);
    if (loaded) {
        add_job(&steps, first);
        load_later_jobs(&steps, first, directory, how);
    }
    loaded = loaded &&
             (!steps.jobs.count || take_total(first, &steps) || wp_fail(error, "out of memory"));
    wp_steps_release(&steps);
    return loaded;
}

bool wp_summary_load(wp_summary *summary, const char *directory, wp_error *error)
{
    return wp_summary_skim(summary, directory, NULL, error);
}

bool wp_summary_skim(wp_summary *summary, const char *directory, const wp_summary_skimming *how,
                     wp_error *error)
{
    return load_job(summary, directory, how, error) && visit_job(how, directory, summary) &&
           ((summary->nodes.count && !summary->whole.is_known) ||
            load_steps(summary, directory, how, error)) &&
           (wp_add_whole_notes(summary) || wp_fail(error, "out of memory"));
}
