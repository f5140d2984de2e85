#include "output/jobs/labels.h"

#include "analysis/causes.h"

#include <string.h>

wp_sentence wp_say_job(const wp_listed_run *run)
{
    wp_sentence job = {0};
    if (*run->array_job_id && *run->array_task_id)
        wp_say(&job, "%s_%s", run->array_job_id, run->array_task_id);
    else
        wp_say(&job, "%s", run->job_id);
    if (*job.text && *run->step_id)
        wp_say(&job, ".%s", run->step_id);
    return job;
}

static const char *comma(const wp_sentence *words)
{
    return *words->text ? ", " : "";
}

static wp_sentence say_bases(const wp_tally *tally)
{
    const char *total = wp_joules_basis(&tally->total), *wasted = wp_joules_basis(&tally->wasted);
    wp_sentence words = {0};
    if (total && wasted && strcmp(total, wasted) != 0)
        wp_say(&words, "waste %s, energy %s", wasted, total);
    else if (total || wasted)
        wp_say(&words, "%s", total ? total : wasted);
    return words;
}

wp_sentence wp_say_run_labels(const wp_listed_run *run)
{
    const wp_tally *tally = &run->tally;
    const bool has_some[WP_MARK_COUNT] = {
        [WP_MARK_NO_FACTORS] = tally->thread_seconds > 0, [WP_MARK_NO_ENERGY] = tally->total.bases};
    wp_sentence words = say_bases(tally);
    if (run->step_count > 1)
        wp_say(&words, "%s%zu steps", comma(&words), run->step_count);
    for (wp_mark mark = 0; mark < WP_MARK_COUNT; mark++)
        if (wp_tally_has(tally, mark))
            wp_say(&words, "%s%s%s", comma(&words), has_some[mark] ? "some " : "",
                   wp_mark_table[mark].name);
    if (*run->problem)
        wp_say(&words, ": %s", run->problem);
    return words;
}

wp_sentence wp_say_group_marks(const wp_run_group *group)
{
    wp_sentence words = {0};
    for (wp_mark mark = 0; mark < WP_MARK_COUNT; mark++)
        if (group->marked_runs[mark])
            wp_say(&words, "%s%zu %s", comma(&words), group->marked_runs[mark],
                   wp_mark_table[mark].name);
    return words;
}

wp_sentence wp_say_group_labels(const wp_run_group *group)
{
    wp_sentence words = say_bases(&group->tally), marks = wp_say_group_marks(group);
    if (*marks.text)
        wp_say(&words, "%s%s", comma(&words), marks.text);
    return words;
}

wp_figure wp_say_largest_loss(const wp_tally *tally)
{
    wp_main_loss loss = wp_tally_largest_loss(tally);
    if (tally->thread_seconds <= 0)
        return wp_say_figure("-");
    if (!loss.name || loss.share < WP_LEAST_LOSS)
        return wp_say_figure("none");
    return wp_say_figure("%s%s", loss.is_estimated ? "~" : "", loss.name);
}
