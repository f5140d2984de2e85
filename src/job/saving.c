#include "job/saving.h"

#include "format/results/saves.h"
#include "job/job.h"
#include "job/transfer.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static wp_kept_saves kept;

static void warn_once(const wp_error *error)
{
    static wp_error said;
    if (wp_this_job.world.rank == 0 && strcmp(said.text, error->text) != 0) {
        said = *error;
        wp_warn("%s", error->text);
    }
}

static bool save_node(int64_t index, const char *data, size_t size, bool durably, wp_error *error)
{
    if (!data || !size)
        return wp_fail(error, "node %lld had no memory for its results", (long long)index);
    return wp_directory_save_node(&wp_this_job.directory, index, data, size, durably, error);
}

void wp_save_own_node(const wp_writer *file, bool durably, int64_t number)
{
    const wp_job *job = &wp_this_job;
    wp_error error;
    if (save_node(job->node_index, file->data, file->size, durably, &error)) {
        if (number)
            wp_saves_keep(&kept, &job->directory, job->node_index, job->node_count, number);
        return;
    }
    warn_once(&error);
    wp_error note;
    wp_fail(&note, "A checkpoint was lost: %.900s.", error.text);
    wp_job_note_copy(note.text);
}

static bool save_for(int leader, wp_error *error)
{
    wp_memory_file file = {0};
    wp_receive_bytes(&wp_this_job.leaders, leader, &file);
    bool saved = save_node(leader, file.data, file.size, false, error);
    free(file.data);
    return saved;
}

bool wp_save_all_nodes(const wp_writer *file, bool sees_directory, wp_run_record *run)
{
    const wp_group *leaders = &wp_this_job.leaders;
    wp_error error;
    bool saved = (leaders->rank == 0 || sees_directory) &&
                 save_node(leaders->rank, file->data, file->size, false, &error);
    bool is_needless = saved;
    for (int node = 0; (node = wp_group_first(leaders, !saved && leaders->rank > node)) > 0;) {
        if (leaders->rank == 0)
            saved &= save_for(node, &error);
        else if (leaders->rank == node)
            wp_send_bytes(leaders, 0, file->data, file->size);
    }
    if (is_needless)
        wp_saves_remove(&kept, &wp_this_job.directory, leaders->rank);
    kept.count = 0;
    if (leaders->rank != 0)
        return false;
    run->finished = true;
    saved = saved && wp_directory_save_manifest(&wp_this_job.directory, run, &error);
    if (!saved)
        warn_once(&error);
    return saved;
}

void wp_remove_own_results(bool with_directory)
{
    char path[PATH_MAX];
    wp_saves_remove(&kept, &wp_this_job.directory, 0);
    if (wp_directory_node_path(path, wp_this_job.directory.path, 0))
        unlink(path);
    if (wp_directory_manifest_path(path, wp_this_job.directory.path))
        unlink(path);
    if (with_directory)
        rmdir(wp_this_job.directory.path);
}
