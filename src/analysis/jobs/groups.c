#include "analysis/jobs/groups.h"

#include "analysis/parts/lists.h"

const char *const wp_grouping_names[] = {"user", "account", "program", NULL};

/* A run counts once in a group, however many of its steps are there. */
static void add_to_group(wp_run_group *group, const wp_listed_run *run, const wp_tally *part)
{
    if (!group->runs || group->last_run != run) {
        group->last_run = run;
        group->last_marks = 0;
        group->runs++;
    }
    for (wp_mark mark = 0; mark < WP_MARK_COUNT; mark++)
        group->marked_runs[mark] += (part->marks & ~group->last_marks) >> mark & 1;
    group->last_marks |= part->marks;
    group->started_unix_s = WP_MAX(group->started_unix_s, run->started_unix_s);
    wp_tally_add(&group->tally, part);
}

typedef struct {
    wp_run_groups *groups;
    wp_map by_name;
} grouper;

static bool add_named(grouper *all, const char *name, const wp_listed_run *run,
                      const wp_tally *part)
{
    size_t index = wp_index_get(&all->by_name, wp_name_key(name));
    if (index == SIZE_MAX) {
        index = all->groups->count;
        if (!WP_ADD_COPY(*all->groups, (wp_run_group){name}) ||
            !wp_index_put(&all->by_name, wp_name_key(name), index))
            return false;
    }
    add_to_group(&all->groups->items[index], run, part);
    return true;
}

static bool add_run(grouper *all, const wp_listed_run *run, wp_grouping grouping)
{
    const char *names[] = {run->user, run->account, run->program};
    if (grouping != WP_BY_PROGRAM || !run->steps)
        return add_named(all, names[grouping], run, &run->tally);
    for (const wp_listed_step *step = run->steps; step < run->steps + run->step_count; step++)
        if (!add_named(all, step->program, run, &step->tally))
            return false;
    return true;
}

bool wp_group_runs(wp_run_groups *groups, const wp_run_list *list, wp_grouping grouping)
{
    grouper all = {groups};
    bool whole = true;
    for (size_t i = 0; whole && i < list->runs.count; i++)
        whole = add_run(&all, &list->runs.items[i], grouping);
    wp_map_clear(&all.by_name, NULL);
    return whole;
}

wp_run_group wp_sum_runs(const wp_run_list *list)
{
    wp_run_group sum = {""};
    for (size_t i = 0; i < list->runs.count; i++)
        add_to_group(&sum, &list->runs.items[i], &list->runs.items[i].tally);
    return sum;
}
