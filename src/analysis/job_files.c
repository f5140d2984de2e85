#include "analysis/job_files.h"

#include "analysis/parts/words.h"
#include "analysis/tasks.h"
#include "base/clock.h"
#include "format/results/interim.h"
#include "format/results/reader.h"
#include "format/results/saves.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    wp_summary *summary;
    const char *directory;
    uint64_t run_id;
    wp_skim *skim; /* NULL to read all */
    int64_t save;
    int64_t node; /* whose file is being read */
    bool node_named;
    bool is_interim; /* the manifest */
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

static bool load_node(loader *load, int64_t node, bool is_interim, wp_error *error)
{
    char path[PATH_MAX];
    if (!(is_interim ? wp_interim_node_path(path, load->directory, node)
                     : wp_save_path(path, load->directory, node, load->save)))
        return wp_fail(error, "%s: %s", load->directory, strerror(errno));
    load->node = node;
    load->node_named = false;
    return wp_skim_results_file(path, load->skim, &load->run_id, visit_node, load, error) &&
           (load->node_named || wp_fail(error, "%s: there is no 'node' record", path)) &&
           load_exit(load, error);
}

/* N for that kind of file of node N, otherwise -1. */
static int64_t node_of(const struct dirent *entry, bool is_interim)
{
    const char *digits = entry->d_name + strcspn(entry->d_name, "0123456789");
    int64_t node = strtoll(digits, NULL, 10);
    char path[PATH_MAX];
    return (is_interim ? wp_interim_node_path : wp_directory_node_path)(path, "", node) &&
                   strcmp(path + 1, entry->d_name) == 0
               ? node
               : -1;
}

static int is_node_file(const struct dirent *entry)
{
    return node_of(entry, false) >= 0 || node_of(entry, true) >= 0;
}

/* Some tasks of a step may have ended. A node's real file sorts just after its interim one. */
static bool load_entry(loader *load, struct dirent *const *entry, bool is_last, wp_error *error)
{
    int64_t node = node_of(*entry, true);
    if (node < 0)
        return load->is_interim || load_node(load, node_of(*entry, false), false, error);
    bool is_running_task =
        wp_summary_is_of_tasks(load->summary) && (is_last || node_of(entry[1], false) != node);
    return !(load->is_interim || is_running_task) || load_node(load, node, true, error);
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
        loaded = loaded && load_entry(load, &entries[i], i + 1 == count, error);
        free(entries[i]);
    }
    free(entries);
    return loaded;
}

static bool load_nodes(loader *load, wp_error *error)
{
    if (!load->summary->run.finished && !load->save)
        return load_surviving_nodes(load, error);
    for (int64_t node = 0; node < load->summary->run.nodes; node++)
        if (!load_node(load, node, false, error))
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

bool wp_load_save(wp_summary *summary, const char *directory, int64_t save, const wp_skim *skim,
                  wp_error *error)
{
    *summary = (wp_summary){.save = save};
    char manifest[PATH_MAX];
    bool is_interim;
    if (!wp_manifest_to_read(manifest, directory, &is_interim) || access(directory, F_OK) != 0)
        return wp_fail(error, "%s: %s", directory, strerror(errno));
    if (access(manifest, F_OK) != 0)
        return wp_fail(error, "%s is not a results directory: %s: %s", directory, manifest,
                       strerror(errno));
    wp_skim left = skim ? *skim : (wp_skim){0};
    loader load = {.summary = summary,
                   .directory = directory,
                   .skim = skim ? &left : NULL,
                   .save = save,
                   .is_interim = is_interim};
    if (!wp_skim_results_file(manifest, load.skim, &load.run_id, visit_manifest, &load, error) ||
        (summary->run.ranks && !(load_nodes(&load, error) && load_places(&load, error))))
        return false;
    summary->run_id = load.run_id;
    wp_error cause;
    return wp_summary_finish(summary, &cause) || wp_fail(error, "%s: %s", manifest, cause.text);
}

/* The job may be running, and remove a save just as it is read. An earlier one is then gone too. */
static bool load_common_save(wp_summary *summary, const char *directory, const wp_skim *skim,
                             const wp_summary *latest)
{
    wp_save_numbers common = wp_saves_in_common(directory, latest->run.nodes);
    bool is_found = false;
    for (size_t i = 0; !is_found && i < WP_MIN(common.count, WP_RECENT_SAVES + 1); i++) {
        is_found = wp_load_save(summary, directory, common.items[i], skim, &(wp_error){""}) &&
                   summary->is_partial && summary->run_id == latest->run_id;
        if (!is_found)
            wp_summary_release(summary);
    }
    free(common.items);
    return is_found;
}

bool wp_load_job(wp_summary *summary, const char *directory, const wp_skim *skim, wp_error *error)
{
    if (!wp_load_save(summary, directory, 0, skim, error))
        return false;
    if (summary->complete || summary->is_partial || summary->missing.count)
        return true;
    wp_summary *other = calloc(1, sizeof *other);
    if (!other || !load_common_save(other, directory, skim, summary)) {
        free(other);
        return true;
    }
    wp_summary earlier = *other;
    *other = *summary;
    *summary = earlier;
    summary->latest = other;
    summary->whole = other->whole;
    return wp_summary_note(summary,
                           "Some nodes were saved later, up to %s. Only the total, and where the "
                           "ranks stand, are from each node's last save.",
                           wp_say_seconds(wp_seconds((double)other->rungs.elapsed_ns)).text) ||
           wp_fail(error, "out of memory");
}
