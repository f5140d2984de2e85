#include "output/html/script.h"

#include "analysis/naming/symbols.h"
#include "analysis/progress.h"
#include "analysis/step_sums.h"
#include "base/files.h"
#include "os/process.h"
#include "output/html/page.h"
#include "output/json/steps.h"
#include "output/json/values.h"

#include <string.h>

static double lost_seconds(const wp_step_row *step)
{
    return isnan(step->lost_seconds) ? -1 : step->lost_seconds;
}

static bool has_lost_more(const wp_step_row *step, const wp_step_row *other)
{
    if (lost_seconds(step) != lost_seconds(other))
        return lost_seconds(step) > lost_seconds(other);
    return step->whole.seconds * (double)step->nodes > other->whole.seconds * (double)other->nodes;
}

int wp_step_that_lost_most(const wp_step_table *steps)
{
    const wp_step_row *most = steps->rows.items;
    for (const wp_step_row *step = most; step < steps->rows.items + steps->rows.count; step++)
        if (has_lost_more(step, most))
            most = step;
    return most->number;
}

static bool load_unnamed(wp_summary *step, const char *directory, int number, wp_error *error)
{
    char path[PATH_MAX];
    return (wp_path(path, "%s/job-%d", directory, number) ||
            wp_fail(error, "%s: the name is too long", directory)) &&
           wp_summary_load(step, path, error);
}

bool wp_load_step(wp_summary *step, const char *directory, int number, wp_error *error)
{
    return load_unnamed(step, directory, number, error) &&
           (wp_summary_name_places(step) || wp_fail(error, "out of memory"));
}

json_t *wp_ending_data(const wp_summary *summary)
{
    static const char *const states[] = {[WP_JOB_IS_STARTING] = "unsaved",
                                         [WP_JOB_IS_RUNNING] = "running",
                                         [WP_JOB_IS_SILENT] = "cut_short",
                                         [WP_JOB_HAS_FINISHED] = "finished"};
    wp_job_status status = wp_find_state(summary, wp_read_clock_ns(CLOCK_REALTIME));
    return OBJECT({"state", json_string(states[status.state])},
                  {"age_seconds", real_if(status.state == WP_JOB_IS_RUNNING, status.age_seconds)},
                  {"stuck_seconds", seconds_if(wp_summary_has_standing(summary),
                                               wp_stands_stuck_ns(&summary->stands))},
                  {"exit_status", json_integer(summary->exit_status)});
}

/* Only its own files tell whether an incomplete step is still running. */
static json_t *ending_of(const char *directory, const wp_step_row *row)
{
    wp_summary step = {0};
    bool is_read = !row->complete && !row->is_damaged &&
                   load_unnamed(&step, directory, row->number, &(wp_error){""});
    json_t *ending = is_read ? wp_ending_data(&step) : json_null();
    wp_summary_release(&step);
    return ending;
}

static json_t *step_item(const wp_summary *script, size_t index, const void *directory)
{
    return put(wp_json_step(script, index), "ending",
               ending_of(directory, &script->steps.rows.items[index]));
}

static bool has_note(const wp_summary *summary, const char *note)
{
    for (size_t i = 0; i < summary->notes.count; i++)
        if (strcmp(summary->notes.items[i], note) == 0)
            return true;
    return false;
}

/* The script's summary is that of its first step, with more notes on the total. */
static json_t *notes_on_total(const wp_summary *script, const wp_summary *first)
{
    json_t *notes = json_array();
    for (size_t i = 0; i < script->notes.count; i++)
        if (!has_note(first, script->notes.items[i]))
            notes = append(notes, json_string(script->notes.items[i]));
    return notes;
}

static json_t *own_notes(const wp_summary *script, const char *directory)
{
    wp_summary first = {0};
    json_t *notes =
        wp_load_step(&first, directory, 1, &(wp_error){""}) ? notes_on_total(script, &first) : NULL;
    wp_summary_release(&first);
    return notes;
}

typedef struct {
    double sum;
    size_t steps; /* that have the figure */
} known_sum;

static void add_known(known_sum *known, double figure)
{
    if (!isnan(figure))
        *known = (known_sum){known->sum + figure, known->steps + 1};
}

/* A step whose losses are not known makes those of the others a lower bound. */
static json_t *put_losses(json_t *object, const wp_summary *script)
{
    known_sum seconds = {0}, joules = {0};
    size_t count = script->steps.rows.count;
    for (size_t i = 0; i < count; i++) {
        add_known(&seconds, script->steps.rows.items[i].lost_seconds);
        add_known(&joules, script->steps.rows.items[i].lost_joules);
    }
    const wp_summary *all = wp_all_steps(script);
    return PUT_ALL(
        object, {"lost_seconds", real_if(seconds.steps, seconds.sum)},
        {"lost_joules", real_if(joules.steps, joules.sum)},
        {"seconds_at_least", json_boolean(seconds.steps < count)},
        {"joules_at_least", json_boolean(joules.steps < count || all->energy_at_least)},
        {"thread_seconds", real_if(all->has_factors, wp_ladder_total(&all->thread_seconds))},
        {"joules", real_if(all->has_energy_factors, wp_ladder_total(&all->joules))});
}

json_t *wp_script_data(const wp_summary *script, const char *directory, const wp_summary *shown,
                       int number)
{
    json_t *steps = wp_page_list_within(WP_SMALL_LIST_BYTES, script, script->steps.rows.count,
                                        step_item, directory);
    json_t *notes = number == 1 ? notes_on_total(script, shown) : own_notes(script, directory);
    return put_losses(OBJECT({"steps", steps}, {"shown", json_integer(number)},
                             {"all_steps", wp_json_all_steps(script)},
                             {"started_unix_seconds", json_integer(script->run.started_unix_s)},
                             {"notes", notes}),
                      script);
}
