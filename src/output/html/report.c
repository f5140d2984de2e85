#include "output/html/report.h"

#include "analysis/causes.h"
#include "analysis/profile/verdict_words.h"
#include "analysis/progress.h"
#include "analysis/whole_job.h"
#include "format/results/directory.h"
#include "output/html/flame.h"
#include "output/html/hotspots.h"
#include "output/html/names.h"
#include "output/html/page.h"
#include "output/html/ranks.h"
#include "output/html/script.h"
#include "output/html/timeline.h"
#include "output/json/energy.h"
#include "output/json/sections.h"
#include "output/json/values.h"

#include <string.h>

/* The lists of the JSON report that the page has too, and the bytes that each may take there. */
static const struct {
    const char *key;
    size_t bytes;
} lists[] = {{"sites", WP_LIST_BYTES},      {"regions", WP_LIST_BYTES},
             {"functions", WP_LIST_BYTES},  {"metrics", WP_SMALL_LIST_BYTES},
             {"gpus", WP_SMALL_LIST_BYTES}, {"power", WP_SMALL_LIST_BYTES}};

static json_t *section_item(const wp_summary *summary, size_t index, const void *section)
{
    return ((const wp_json_section *)section)->item(summary, index);
}

static json_t *put_section(json_t *data, const wp_summary *summary, const wp_json_section *section)
{
    if (section->value)
        return put(data, section->key, section->value(summary));
    size_t count = (size_t)WP_MAX(wp_json_count(summary, section), 0);
    for (size_t i = 0; i < WP_COUNT_OF(lists); i++)
        if (strcmp(lists[i].key, section->key) == 0)
            return put(data, section->key,
                       wp_page_list_within(lists[i].bytes, summary, count, section_item, section));
    return data;
}

static json_t *causes(const wp_summary *summary)
{
    json_t *all = json_object();
    for (wp_cause cause = 0; cause < WP_CAUSE_COUNT; cause++) {
        const struct wp_cause_info *info = &wp_cause_table[cause];
        bool is_on_path = info->runtime == WP_RUNTIME_MPI && cause <= WP_CAUSE_MPI_SERIALISATION;
        all = put(all, info->key,
                  json_pack("{ss ss ss sb}", "name", info->name, "meaning",
                            wp_loss_meaning(summary, cause), "advice",
                            wp_loss_advice(summary, cause), "is_on_path", is_on_path));
    }
    return all;
}

static json_t *factor_rows(const wp_summary *summary)
{
    bool is_hybrid = !summary->openmp_unobserved && wp_summary_saw_mpi(summary) &&
                     (int64_t)summary->threads.count > summary->run.ranks;
    wp_factor_rows rows = wp_list_factors(is_hybrid, false);
    json_t *all = json_array();
    for (const wp_factor_row *row = rows.items; row < rows.items + rows.count; row++) {
        wp_factor_row shown =
            summary->openmp_unobserved ? wp_factor_row_of(WP_RUNTIME_MPI, row->factor) : *row;
        json_t *keys = json_array();
        for (wp_cause cause = 0; cause < WP_CAUSE_COUNT; cause++)
            if (shown.causes & wp_cause_bit(cause))
                keys = append(keys, json_string(wp_cause_table[cause].key));
        all =
            append(all, json_pack("{ss si ss ss ss so}", "label", row->label, "depth", row->depth,
                                  "key", shown.key, "runtime", wp_runtime_table[shown.runtime].key,
                                  "factor", wp_factor_table[row->factor].key, "causes", keys));
    }
    return all;
}

static json_t *beside(const wp_summary *summary)
{
    json_t *all = json_array();
    for (size_t i = 0; i < summary->beside.count; i++) {
        const wp_beside_summary *counter = &summary->beside.items[i];
        all = append(all, json_pack("{so sf sb}", "name", wp_page_text(counter->name), "joules",
                                    counter->joules, "at_least", counter->at_least));
    }
    return all;
}

static json_t *call_item(const wp_summary *summary, size_t index, const void *unused)
{
    (void)unused;
    const wp_call_summary *call = summary->calls.items[index];
    return OBJECT({"name", json_string(call->name)}, {"calls", total_if(true, call->total.calls)},
                  {"bytes", total_if(true, call->total.bytes)},
                  {"seconds", json_real(call->total.seconds)});
}

static json_t *copied_item(const wp_summary *unused, size_t index, const void *list)
{
    (void)unused;
    return json_incref(json_array_get(list, index));
}

/* Turns the list under that key into {items, count}. */
static json_t *abridge(json_t *object, const char *key)
{
    const json_t *list = json_object_get(object, key);
    return put(
        object, key,
        wp_page_list_within(WP_SMALL_LIST_BYTES, NULL, json_array_size(list), copied_item, list));
}

static json_t *short_standing(json_t *standing)
{
    if (json_is_null(standing))
        return standing;
    size_t index;
    json_t *group;
    json_object_del(standing, "circles");
    json_array_foreach(json_object_get(standing, "groups"), index, group)
    {
        json_object_del(group, "ranks");
        json_object_del(group, "members");
    }
    return abridge(standing, "groups");
}

/* Notes may repeat for each node, and lists of ranks be as long as the run is large. */
static json_t *shorten(json_t *data)
{
    json_object_del(data, "mpi");
    json_object_del(json_object_get(data, "model"), "unmodelled_calls");
    json_object_del(json_object_get(data, "run"), "missing_ranks");
    json_object_del(json_object_get(data, "run"), "unfinished_ranks");
    json_t *standing = short_standing(json_incref(json_object_get(data, "standing")));
    return abridge(put(data, "standing", standing), "notes");
}

/* The verdict's function, unless that only stands for code that is not known. */
static json_t *culprit(const wp_summary *summary)
{
    const wp_hotspot *function = summary->profile.verdict.function;
    if (!function || function->is_stand_in)
        return json_null();
    json_int_t number = 0;
    while (summary->profile.hotspots.items[number] != function)
        number++;
    return OBJECT({"number", json_integer(number)}, {"label", wp_page_label(function)},
                  {"module", wp_page_text(function->is_nearest ? "" : basename(function->module))});
}

/* The threads' joules may rest on other things than the total does. */
static json_t *thread_energy(const wp_summary *summary)
{
    return OBJECT(
        {"basis", json_string(wp_energy_basis(summary))},
        {"at_least", json_boolean(summary->energy_at_least || wp_power_is_at_least(summary))});
}

static json_t *total(const wp_summary *summary)
{
    const wp_whole *whole = &summary->whole;
    return OBJECT({"energy", wp_json_energy(summary)}, {"cost", wp_json_cost(summary)},
                  {"basis", json_string(wp_total_basis(whole))},
                  {"seconds", real_if(whole->is_known, whole->seconds)});
}

/* Of one job. NULL, and `error`, if there is none. */
static json_t *job_data(wp_summary *summary, const char *directory, wp_error *error)
{
    json_t *timeline = wp_timeline_data(summary, directory, error);
    if (!timeline)
        return NULL;
    json_t *data = put(json_object(), "timeline", timeline);
    for (size_t i = 0; i < wp_json_section_count; i++)
        data = put_section(data, summary, &wp_json_sections[i]);
    size_t calls = summary->has_mpi ? summary->calls.count : 0;
    data = PUT_ALL(
        shorten(data), {"ending", wp_ending_data(summary)}, {"ranks", wp_rank_groups(summary)},
        {"matrix", wp_send_matrix(summary)}, {"rank_rows", wp_rank_rows(summary)},
        {"pair_rows", wp_pair_rows(summary)},
        {"calls", wp_page_list_within(WP_SMALL_LIST_BYTES, summary, calls, call_item, NULL)},
        {"causes", causes(summary)}, {"factors", factor_rows(summary)}, {"beside", beside(summary)},
        {"thread_energy", thread_energy(summary)},
        {"has_useful", json_boolean(summary->has_useful)},
        {"has_large_overhead", json_boolean(wp_overhead_is_large(summary))},
        {"lacks_samples", json_boolean(summary->profile.verdict.lacks_samples)},
        {"culprit", culprit(summary)}, {"hotspots", wp_hotspot_rows(summary)},
        {"flame", wp_flame_data(&summary->profile)});
    if (!data)
        wp_fail(error, "out of memory");
    return data;
}

/* Takes over `job` and `script`. */
static bool write_page(FILE *stream, const wp_summary *whole, json_t *job, json_t *script,
                       wp_error *error)
{
    return wp_page_write(stream, WP_PAGE_REPORT,
                         PUT_ALL(job, {"total", total(whole)}, {"script", script})) ||
           wp_fail(error, "out of memory");
}

/* A page has room for the details of one step. */
static bool write_script(FILE *stream, const wp_summary *script, const char *directory,
                         wp_error *error)
{
    char path[PATH_MAX];
    wp_summary step = {0};
    int number = wp_step_that_lost_most(&script->steps);
    json_t *job = wp_load_step(&step, directory, number, error) &&
                          wp_directory_of_job(path, directory, number)
                      ? job_data(&step, path, error)
                      : NULL;
    bool is_written = job && write_page(stream, script, job,
                                        wp_script_data(script, directory, &step, number), error);
    wp_summary_release(&step);
    return is_written;
}

bool wp_report_html(FILE *stream, wp_summary *summary, const char *directory, wp_error *error)
{
    if (summary->steps.rows.count > 1)
        return write_script(stream, summary, directory, error);
    json_t *job = job_data(summary, directory, error);
    return job && write_page(stream, summary, job, json_null(), error);
}
