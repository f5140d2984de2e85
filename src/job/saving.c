#include "job/saving.h"

#include "base/text.h"
#include "centre/patience.h"
#include "format/results/saves.h"
#include "job/job.h"
#include "job/transfer.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct request {
    bool (*work)(struct request *, const char *data);
    int64_t node, number;
    size_t size; /* of the data */
    bool durably, with_directory;
    wp_run_record run;

    wp_directory directory;
    bool is_done;
    wp_error error;
} request;

static wp_kept_saves kept;

static void serve(void *context, const char *data)
{
    request *asked = context;
    asked->is_done = asked->work(asked, data);
}

static bool perform(request *asked, const char *data, wp_error *error)
{
    if (!*asked->directory.path)
        asked->directory = wp_this_job.directory;
    if (!wp_within_patience(serve, asked, sizeof *asked, data, asked->size))
        wp_fail(&asked->error, "cannot write results to %.900s: it does not answer",
                asked->directory.path);
    if (error && !asked->is_done)
        *error = asked->error;
    return asked->is_done;
}

static bool claim(request *asked, const char *base)
{
    return wp_directory_claim(&asked->directory, base, &asked->run, &asked->error);
}

bool wp_claim_own_directory(const char *base, const wp_run_record *run, wp_error *error)
{
    request asked = {claim, .size = strlen(base) + 1, .run = *run};
    wp_copy_text(asked.directory.path, sizeof asked.directory.path, base);
    bool is_claimed = perform(&asked, base, error);
    wp_this_job.directory = asked.directory;
    return is_claimed;
}

static bool look(request *asked, const char *unused)
{
    (void)unused;
    return wp_directory_is_visible(&asked->directory);
}

bool wp_sees_own_directory(void)
{
    return perform(&(request){look}, NULL, NULL);
}

static void warn_once(const wp_error *error)
{
    static wp_error said;
    if (wp_this_job.world.rank == 0 && strcmp(said.text, error->text) != 0) {
        said = *error;
        wp_warn("%s", error->text);
    }
}

static bool write_node(request *asked, const char *data)
{
    if (!wp_directory_save_node(&asked->directory, asked->node, data, asked->size, asked->durably,
                                &asked->error))
        return false;
    if (asked->number)
        wp_saves_keep(&kept, &asked->directory, asked->node, asked->run.nodes, asked->number);
    return true;
}

static bool save_node(request *asked, const char *data, wp_error *error)
{
    if (!data || !asked->size)
        return wp_fail(error, "node %lld had no memory for its results", (long long)asked->node);
    asked->work = write_node;
    asked->run.nodes = wp_this_job.node_count;
    return perform(asked, data, error);
}

void wp_save_own_node(const wp_writer *file, bool durably, int64_t number)
{
    wp_error error;
    if (save_node(&(request){.node = wp_this_job.node_index, number, file->size, durably},
                  file->data, &error))
        return;
    warn_once(&error);
    wp_error note;
    wp_fail(&note, "A checkpoint was lost: %.900s.", error.text);
    wp_job_note_copy(note.text);
}

static bool save_for(int leader, wp_error *error)
{
    wp_memory_file file = {0};
    wp_receive_bytes(&wp_this_job.leaders, leader, &file);
    bool saved = save_node(&(request){.node = leader, .size = file.size}, file.data, error);
    free(file.data);
    return saved;
}

static bool remove_saves(request *asked, const char *unused)
{
    (void)unused;
    wp_saves_remove(&kept, &asked->directory, asked->node);
    return true;
}

static bool forget_saves(request *asked, const char *unused)
{
    (void)asked, (void)unused;
    kept.count = 0;
    return true;
}

static bool write_manifest(request *asked, const char *unused)
{
    (void)unused;
    return wp_directory_save_manifest(&asked->directory, &asked->run, &asked->error);
}

bool wp_save_all_nodes(const wp_writer *file, bool sees_directory, wp_run_record *run)
{
    const wp_group *leaders = &wp_this_job.leaders;
    wp_error error;
    bool saved =
        (leaders->rank == 0 || sees_directory) &&
        save_node(&(request){.node = leaders->rank, .size = file->size}, file->data, &error);
    bool is_needless = saved;
    for (int node = 0; (node = wp_group_first(leaders, !saved && leaders->rank > node)) > 0;) {
        if (leaders->rank == 0)
            saved &= save_for(node, &error);
        else if (leaders->rank == node)
            wp_send_bytes(leaders, 0, file->data, file->size);
    }
    if (is_needless)
        perform(&(request){remove_saves, leaders->rank}, NULL, NULL);
    perform(&(request){forget_saves}, NULL, NULL);
    if (leaders->rank != 0)
        return false;
    run->finished = true;
    saved = saved && perform(&(request){write_manifest, .run = *run}, NULL, &error);
    if (!saved)
        warn_once(&error);
    return saved;
}

static bool write_exit(request *asked, const char *data)
{
    return wp_directory_save_exit(&asked->directory, asked->node, data, asked->size);
}

void wp_save_own_exit(const wp_writer *file)
{
    perform(&(request){write_exit, wp_this_job.node_index, .size = file->size}, file->data, NULL);
}

static bool remove_all(request *asked, const char *unused)
{
    char path[PATH_MAX];
    remove_saves(asked, unused);
    if (wp_directory_node_path(path, asked->directory.path, 0))
        unlink(path);
    if (wp_directory_manifest_path(path, asked->directory.path))
        unlink(path);
    return !asked->with_directory || rmdir(asked->directory.path) == 0;
}

void wp_remove_own_results(bool with_directory)
{
    perform(&(request){remove_all, .with_directory = with_directory}, NULL, NULL);
}
