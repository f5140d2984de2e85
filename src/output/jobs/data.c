/* The JSON and the CSV, which have the same keys. Each row is made and written by itself. */
#include "output/jobs/listing.h"

#include "output/export/csv.h"
#include "output/json/values.h"

#include <math.h>
#include <stdlib.h>

#define LAYOUT (JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15))

static json_t *number(double value)
{
    return real_if(isfinite(value), value);
}

static json_t *text_if_any(const char *text)
{
    return text ? text_or_null(text) : json_null();
}

static json_t *count_if_any(int64_t count)
{
    return count ? json_integer(count) : json_null();
}

static json_t *put_figures(json_t *row, const wp_tally *tally)
{
    const wp_joule_sum *wasted = &tally->wasted, *total = &tally->total;
    wp_main_loss loss = wp_tally_largest_loss(tally);
    return PUT_ALL(row, {"wasted_joules", number(wp_known_joules(wasted))},
                   {"wasted_basis", text_if_any(wp_joules_basis(wasted))},
                   {"wasted_at_least", flag_if(wasted->bases, wasted->at_least)},
                   {"total_joules", number(wp_known_joules(total))},
                   {"total_basis", text_if_any(wp_joules_basis(total))},
                   {"total_at_least", flag_if(total->bases, total->at_least)},
                   {"seconds", number(wp_tally_seconds(tally))},
                   {"seconds_at_least", flag_if(tally->has_seconds, tally->seconds_at_least)},
                   {"parallel_efficiency", number(wp_tally_efficiency(tally))},
                   {"largest_loss", text_if_any(loss.key)},
                   {"largest_loss_share", number(loss.share)},
                   {"largest_loss_estimated", flag_if(loss.key, loss.is_estimated)});
}

static json_t *run_row(const wp_listed_run *run)
{
    json_t *row = OBJECT(
        {"directory", text_if_any(run->directory)}, {"user", text_if_any(run->user)},
        {"user_is_file_owner", json_boolean(run->user_is_file_owner)},
        {"account", text_if_any(run->account)}, {"program", text_if_any(run->program)},
        {"scheduler", text_if_any(run->scheduler)}, {"job_id", text_if_any(run->job_id)},
        {"step_id", text_if_any(run->step_id)}, {"array_job_id", text_if_any(run->array_job_id)},
        {"array_task_id", text_if_any(run->array_task_id)},
        {"started_unix_seconds", count_if_any(run->started_unix_s)},
        {"steps", count_if_any((int64_t)run->step_count)}, {"ranks", count_if_any(run->ranks)},
        {"nodes", count_if_any(run->nodes)});
    row = put_figures(row, &run->tally);
    for (wp_mark mark = 0; mark < WP_MARK_COUNT; mark++)
        row = put(row, wp_mark_table[mark].key, json_boolean(wp_tally_has(&run->tally, mark)));
    return put(row, "problem", text_if_any(run->problem));
}

static json_t *put_group(json_t *row, const wp_run_group *group)
{
    row = put_figures(put(row, "runs", json_integer((json_int_t)group->runs)), &group->tally);
    for (wp_mark mark = 0; mark < WP_MARK_COUNT; mark++) {
        char key[64];
        snprintf(key, sizeof key, "%s_runs", wp_mark_table[mark].key);
        row = put(row, key, json_integer((json_int_t)group->marked_runs[mark]));
    }
    return row;
}

/* Past the last row it is an empty one, which has all the keys. */
static json_t *row_at(const wp_listing *listing, size_t index)
{
    bool exists = index < wp_listing_rows(listing);
    if (!wp_listing_is_grouped(listing))
        return run_row(exists ? &listing->list->runs.items[index] : &(wp_listed_run){0});
    const wp_run_group *group =
        exists ? &listing->groups[listing->grouping].items[index] : &(wp_run_group){0};
    return put_group(OBJECT({wp_grouping_names[listing->grouping], text_if_any(group->name)}),
                     group);
}

static bool dump(FILE *stream, const char *before, json_t *value)
{
    char *text = json_dumps(value, LAYOUT);
    bool written = text;
    if (text)
        fprintf(stream, "%s%s", before, text);
    free(text);
    json_decref(value);
    return written;
}

bool wp_listing_json(FILE *stream, const wp_listing *listing)
{
    fprintf(stream, "{\n  \"format\": 1,\n  \"links_not_followed\": %zu,\n",
            listing->list->links_left);
    bool written = dump(stream, "  \"total\": ", put_group(json_object(), &listing->total));
    fprintf(stream, ",\n  \"%s\": [", wp_listing_is_grouped(listing) ? "groups" : "runs");
    for (size_t i = 0; written && i < wp_listing_rows_shown(listing); i++)
        written = dump(stream, i ? ",\n    " : "\n    ", row_at(listing, i));
    fputs("\n  ]\n}\n", stream);
    return written;
}

static bool put_field(FILE *stream, const json_t *value)
{
    if (json_is_string(value))
        return wp_csv_put_text(stream, json_string_value(value), WP_TEXT_PRINTABLE);
    if (json_is_number(value))
        fprintf(stream, "%.15g", json_number_value(value));
    else if (json_is_boolean(value))
        fputs(json_is_true(value) ? "true" : "false", stream);
    return true;
}

static bool put_line(FILE *stream, json_t *row, bool is_heading)
{
    bool written = row;
    const char *key, *separator = "";
    json_t *value;
    json_object_foreach(row, key, value)
    {
        fputs(separator, stream);
        separator = ",";
        if (is_heading)
            fputs(key, stream);
        else
            written &= put_field(stream, value);
    }
    fputc('\n', stream);
    json_decref(row);
    return written;
}

bool wp_listing_csv(FILE *stream, const wp_listing *listing)
{
    bool written = put_line(stream, row_at(listing, SIZE_MAX), true);
    for (size_t i = 0; written && i < wp_listing_rows_shown(listing); i++)
        written = put_line(stream, row_at(listing, i), false);
    return written;
}
