#include "job/saving.h"

#include "job/job.h"

#include <stdlib.h>
#include <string.h>

static void warn_once(const wp_error *error)
{
    static wp_error said;
    if (wp_this_job.world.rank == 0 && strcmp(said.text, error->text) != 0) {
        said = *error;
        wp_warn("%s", error->text);
    }
}

static bool save_node(int64_t index, const wp_writer *file, bool durably, wp_error *error)
{
    if (!file->data)
        return wp_fail(error, "node %lld had no memory for its results", (long long)index);
    return wp_directory_save_node(&wp_this_job.directory, index, file->data, file->size, durably,
                                  error);
}

bool wp_save_own_node(const wp_writer *file, bool durably)
{
    wp_error error;
    bool saved = save_node(wp_this_job.node_index, file, durably, &error);
    if (!saved)
        warn_once(&error);
    return saved;
}

static void hand_over(const wp_writer *file)
{
    const wp_group *leaders = &wp_this_job.leaders;
    bool wanted;
    leaders->ops->send(leaders, &file->size, sizeof file->size, 0);
    leaders->ops->receive(leaders, &wanted, sizeof wanted, 0);
    if (wanted)
        leaders->ops->send(leaders, file->data, file->size, 0);
}

static bool save_for(int leader, wp_error *error)
{
    const wp_group *leaders = &wp_this_job.leaders;
    wp_writer file = {0};
    leaders->ops->receive(leaders, &file.size, sizeof file.size, leader);
    file.data = file.size ? malloc(file.size) : NULL;
    bool wanted = file.data != NULL;
    leaders->ops->send(leaders, &wanted, sizeof wanted, leader);
    if (wanted)
        leaders->ops->receive(leaders, file.data, file.size, leader);
    bool saved = save_node(leader, &file, false, error);
    free(file.data);
    return saved;
}

bool wp_save_all_nodes(const wp_writer *file, bool sees_directory, wp_run_record *run)
{
    const wp_group *leaders = &wp_this_job.leaders;
    wp_error error;
    bool saved =
        (leaders->rank == 0 || sees_directory) && save_node(leaders->rank, file, false, &error);
    bool is_stranded = !saved && leaders->rank != 0;
    /* Rank 0 asks for one stranded node after another, from the last. */
    for (int64_t below = leaders->size;;) {
        int64_t next = is_stranded && leaders->rank < below ? leaders->rank : 0;
        leaders->ops->maximum(leaders, &next, 1);
        if (!(below = next))
            break;
        if (leaders->rank == 0)
            saved &= save_for((int)next, &error);
        else if (leaders->rank == next)
            hand_over(file);
    }
    if (leaders->rank != 0)
        return false;
    run->finished = true;
    saved = saved && wp_directory_save_manifest(&wp_this_job.directory, run, &error);
    if (!saved)
        warn_once(&error);
    return saved;
}
