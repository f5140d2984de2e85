#include "analysis/jobs/list.h"

#include "analysis/parts/lists.h"
#include "base/files.h"
#include "os/cpus.h"

#include <fnmatch.h>
#include <string.h>

/* A login node has other users. */
enum { THREAD_LIMIT = 8 };

/* Run k is that of folder k. One that has not been read has no directory. */
typedef struct {
    const wp_found_folder *folders;
    wp_run_list *list;
    wp_map covered; /* the keys of folders that are steps or tasks of another's row */
    bool takes_later_steps;
    _Atomic size_t next;
    _Atomic bool lacks_memory;
} reading;

static bool is_named_like_a_step(const wp_found_folder *folder)
{
    return fnmatch("job-[0-9]*", basename(folder->path), 0) == 0;
}

static void *read_some(void *context)
{
    reading *work = context;
    for (size_t k; (k = work->next++) < work->list->runs.count;) {
        const wp_found_folder *folder = &work->folders[k];
        if (is_named_like_a_step(folder) == work->takes_later_steps &&
            !wp_map_get(&work->covered, folder->key) &&
            !wp_listed_run_read(&work->list->runs.items[k], folder, &work->list->texts))
            work->lacks_memory = true;
    }
    return NULL;
}

static void read_side_by_side(reading *work)
{
    wp_cpus cpus;
    size_t wanted = wp_cpus_of_thread(&cpus, 0) ? wp_cpus_count(&cpus) : 1, started = 0;
    wanted = WP_MIN(WP_MIN(wanted, THREAD_LIMIT), work->list->runs.count);
    pthread_t threads[THREAD_LIMIT];
    work->next = 0;
    while (started + 1 < wanted && pthread_create(&threads[started], NULL, read_some, work) == 0)
        started++;
    read_some(work);
    while (started)
        pthread_join(threads[--started], NULL);
}

static bool read_round(reading *work, bool takes_later_steps)
{
    work->takes_later_steps = takes_later_steps;
    read_side_by_side(work);
    for (size_t k = 0; k < work->list->runs.count; k++) {
        const wp_listed_run *run = &work->list->runs.items[k];
        for (size_t step = 1; run->steps && step < run->step_count; step++)
            if (!wp_map_put(&work->covered, run->steps[step].folder_key, work))
                return false;
    }
    return !work->lacks_memory;
}

static bool has_row(const reading *work, size_t k)
{
    return work->list->runs.items[k].directory && !wp_map_get(&work->covered, work->folders[k].key);
}

/* The row of the step that has this folder as the profile of one of its tasks, or NULL. */
static wp_listed_run *step_of_task(const reading *work, const wp_map *rows, size_t k)
{
    const wp_listed_run *task = &work->list->runs.items[k];
    char parent[PATH_MAX];
    struct stat status;
    if (!task->step_count || fnmatch("task-[0-9]*", basename(work->folders[k].path), 0) != 0 ||
        !wp_path(parent, "%s/..", work->folders[k].path) || stat(parent, &status) != 0)
        return NULL;
    size_t index = wp_index_get(rows, wp_folder_key(&status));
    wp_listed_run *step = index == SIZE_MAX ? NULL : &work->list->runs.items[index];
    return step && step->run_id >> 32 == task->run_id >> 32 ? step : NULL;
}

static bool join_tasks_to_steps(reading *work)
{
    wp_run_list *list = work->list;
    wp_map rows = {0};
    bool whole = true;
    for (size_t k = 0; whole && k < list->runs.count; k++)
        if (has_row(work, k) && list->runs.items[k].step_count)
            whole = wp_index_put(&rows, work->folders[k].key, k);
    for (size_t k = 0; whole && k < list->runs.count; k++) {
        wp_listed_run *step = has_row(work, k) ? step_of_task(work, &rows, k) : NULL;
        if (!step)
            continue;
        wp_listed_run_absorb(step, &list->runs.items[k]);
        whole = wp_map_put(&work->covered, work->folders[k].key, work);
    }
    wp_map_clear(&rows, NULL);
    return whole;
}

static void keep_rows(reading *work)
{
    wp_run_list *list = work->list;
    size_t kept = 0;
    for (size_t k = 0; k < list->runs.count; k++) {
        if (has_row(work, k))
            list->runs.items[kept++] = list->runs.items[k];
        else
            free(list->runs.items[k].steps);
    }
    list->runs.count = kept;
}

/* Later steps come second, when it is known which of them the first has brought in. */
static bool read_found(wp_run_list *list, const wp_search *search)
{
    if (!(list->runs.items = calloc(search->found.count + 1, sizeof *list->runs.items)))
        return false;
    list->runs.count = list->runs.capacity = search->found.count;
    reading work = {search->found.items, list};
    bool whole = read_round(&work, false) && read_round(&work, true) && join_tasks_to_steps(&work);
    keep_rows(&work);
    wp_map_clear(&work.covered, NULL);
    return whole;
}

bool wp_run_list_read(wp_run_list *list, char *const *roots)
{
    *list = (wp_run_list){.texts.lock = PTHREAD_MUTEX_INITIALIZER};
    wp_search search = {0};
    bool whole = true;
    for (; whole && *roots; roots++)
        whole = wp_search_tree(&search, *roots);
    whole = whole && read_found(list, &search);
    list->links_left = wp_search_links_left(&search);
    wp_search_release(&search);
    return whole;
}

void wp_run_list_release(wp_run_list *list)
{
    for (size_t k = 0; k < list->runs.count; k++)
        free(list->runs.items[k].steps);
    free(list->runs.items);
    wp_run_texts_release(&list->texts);
}
