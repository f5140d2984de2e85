/* The data of the page. A row is a list, in the order in which assets/jobs.js names its items. */
#include "output/jobs/listing.h"

#include "analysis/parts/safe_text.h"
#include "output/html/page.h"
#include "output/jobs/labels.h"
#include "output/json/values.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* With three tables of groups and one of damaged runs, a page stays under 10 MB. */
enum { RUNS_BYTES = 8000000, TABLE_BYTES = 400000 };

/* Texts that many rows share are stored once, and the rows have their numbers. */
typedef struct {
    json_t *texts, *numbers;
    size_t bytes; /* of the table that is being made, with the texts that it has added */
} page_data;

static json_t *printable(const char *text)
{
    char *safe = wp_safe_text(text, WP_TEXT_PRINTABLE);
    json_t *value = json_string(safe);
    free(safe);
    return value;
}

static json_t *shared_text(page_data *data, const char *text)
{
    json_t *number = json_object_get(data->numbers, text);
    if (number)
        return json_incref(number);
    json_t *alone = append(json_array(), printable(text));
    number = json_integer((json_int_t)json_array_size(data->texts));
    data->bytes += wp_page_bytes(alone);
    bool added = json_array_extend(data->texts, alone) == 0 &&
                 json_object_set_nocheck(data->numbers, text, number) == 0;
    json_decref(alone);
    if (!added)
        json_decref(number);
    return added ? number : NULL;
}

/* The page rounds to three digits, each figure its own way. Cutting off more changes no result. */
static json_t *shortened(double value)
{
    if (!isfinite(value))
        return json_null();
    if (value >= 1e4 && value < 1e15)
        return json_integer(llround(wp_round(value, 0, WP_ROUND_DOWN)));
    double cut = value > 0 ? wp_round(value, 4 - (int)floor(log10(value)), WP_ROUND_DOWN) : value;
    return json_real(strtod(wp_say_figure("%.5g", cut).text, NULL));
}

static json_t *figures(page_data *data, const wp_tally *tally, const char *labels)
{
    int bounds = tally->wasted.at_least | tally->total.at_least << 1 | tally->seconds_at_least << 2;
    return json_pack("[ooooioo]", shortened(wp_known_joules(&tally->wasted)),
                     shortened(wp_known_joules(&tally->total)), shortened(wp_tally_seconds(tally)),
                     shortened(wp_tally_efficiency(tally)), bounds,
                     shared_text(data, wp_say_largest_loss(tally).text), shared_text(data, labels));
}

static json_t *run_row(page_data *data, const wp_listed_run *run)
{
    const char *name = basename(run->directory);
    char *parent = strndup(run->directory, (size_t)(name - run->directory));
    wp_sentence job = wp_say_job(run);
    json_t *items[] = {parent ? shared_text(data, parent) : NULL,
                       printable(name),
                       shared_text(data, run->user),
                       shared_text(data, run->account),
                       shared_text(data, run->program),
                       strcmp(job.text, name) == 0 ? json_integer(0) : printable(job.text),
                       json_integer(run->started_unix_s)};
    free(parent);
    json_t *row = figures(data, &run->tally, wp_say_run_labels(run).text);
    for (size_t i = 0; i < WP_COUNT_OF(items); i++)
        row = append(row, items[i]);
    return row;
}

static json_t *group_row(page_data *data, const wp_run_group *group)
{
    json_t *row = figures(data, &group->tally, wp_say_group_labels(group).text);
    row = append(append(row, printable(group->name)), json_integer((json_int_t)group->runs));
    return append(row, json_integer(group->started_unix_s));
}

static json_t *add_row(page_data *data, json_t *rows, json_t *row)
{
    data->bytes += wp_page_bytes(row) + 1;
    return append(rows, row);
}

static json_t *table_of(json_t *rows, size_t count)
{
    return OBJECT({"rows", rows}, {"count", json_integer((json_int_t)count)});
}

static json_t *runs_table(page_data *data, const wp_listing *listing, bool is_damaged)
{
    const wp_run_list *list = listing->list;
    json_t *rows = json_array();
    size_t count = 0;
    data->bytes = 0;
    for (const wp_listed_run *run = list->runs.items; run < list->runs.items + list->runs.count;
         run++)
        if (wp_tally_has(&run->tally, WP_MARK_DAMAGED) == is_damaged && count++ < listing->limit &&
            data->bytes < (is_damaged ? TABLE_BYTES : RUNS_BYTES))
            rows = add_row(data, rows, run_row(data, run));
    return table_of(rows, count);
}

static json_t *groups_table(page_data *data, const wp_run_groups *groups, size_t limit)
{
    json_t *rows = json_array();
    data->bytes = 0;
    for (size_t i = 0; i < WP_MIN(groups->count, limit) && data->bytes < TABLE_BYTES; i++)
        rows = add_row(data, rows, group_row(data, &groups->items[i]));
    return table_of(rows, groups->count);
}

static json_t *basis_of(const wp_joule_sum *sum)
{
    return json_string(sum->bases ? wp_joules_basis(sum) : "not known");
}

bool wp_listing_page(FILE *stream, const wp_listing *listing)
{
    page_data data = {json_array(), json_object()};
    json_t *tables = put(json_object(), "run", runs_table(&data, listing, false));
    for (wp_grouping by = 0; by < WP_GROUPING_COUNT; by++)
        tables = put(tables, wp_grouping_names[by],
                     groups_table(&data, &listing->groups[by], listing->limit));
    tables = put(tables, "damaged", runs_table(&data, listing, true));
    const char *view =
        wp_listing_is_grouped(listing) ? wp_grouping_names[listing->grouping] : "run";
    json_t *page =
        OBJECT({"view", json_string(view)}, {"order", json_string(wp_order_names[listing->order])},
               {"links_left", json_integer((json_int_t)listing->list->links_left)},
               {"total", group_row(&data, &listing->total)}, {"tables", tables});
    const wp_tally *sum = &listing->total.tally;
    page = PUT_ALL(page, {"wasted_basis", basis_of(&sum->wasted)},
                   {"total_basis", basis_of(&sum->total)},
                   {"marks", json_string(wp_say_group_marks(&listing->total).text)});
    json_decref(data.numbers);
    return wp_page_write(stream, WP_PAGE_JOBS, put(page, "texts", data.texts));
}
