#include "output/html/timeline.h"

#include "format/trace/format.h"
#include "output/html/names.h"
#include "output/html/page.h"
#include "output/html/timeline_reading.h"
#include "output/json/values.h"

#include <string.h>
#include <unistd.h>

enum { ROWS_BYTES = 3000000, LABELS_BYTES = 500000, HOTSPOTS_BYTES = 100000 };

/* The page's times count from the start of the profile, in whole units. */
typedef struct {
    int64_t origin_ns, unit_ns;
} axis;

/* That of the rank whose time is the run's. A trace without markers has it in its first sample. */
static int64_t find_origin_ns(const wp_timeline *self)
{
    int64_t origin_ns = WP_MAX(self->first_sample_ns, 0), longest_ns = -1;
    for (size_t i = 0; i < self->ranks.count; i++) {
        const wp_timeline_rank *rank = self->ranks.items[i];
        int64_t span_ns = rank->record ? wp_rank_span_ns(rank->record) : 0;
        if (rank->began_ns >= 0 && span_ns > longest_ns) {
            longest_ns = span_ns;
            origin_ns = rank->began_ns;
        }
    }
    return origin_ns;
}

/* Digits that no eye could tell would double the page. */
static axis choose_axis(const wp_timeline *self)
{
    const int64_t steps = INT64_C(100000000000);
    int64_t unit_ns = WP_MAX(self->rows.grain_ns / 10000, 1);
    for (size_t i = 0; i < self->rows.list.count; i++)
        unit_ns = WP_MAX(unit_ns, self->rows.list.items[i]->end_ns / steps);
    return (axis){find_origin_ns(self), unit_ns};
}

static json_t *seconds_at(axis time, int64_t at_ns)
{
    return json_real(wp_seconds((double)(at_ns - time.origin_ns)));
}

/*
 * Six numbers for each: the pause before it, its length, its label, to, from and bytes. For joined
 * events they are: the pause, the length, -1 less the label, their own time, their count, and 0.
 */
static void put_span(FILE *text, axis time, const wp_timeline_span *span, int64_t after_ns)
{
    int64_t begin = span->begin_ns / time.unit_ns, end = span->end_ns / time.unit_ns;
    bool is_joined = span->count > 1;
    const int64_t fields[] = {begin - after_ns / time.unit_ns,
                              end - begin,
                              is_joined ? -1 - (int64_t)span->label : span->label,
                              is_joined ? span->busy_ns / time.unit_ns : span->to,
                              is_joined ? span->count : span->from,
                              is_joined ? 0 : (int64_t)WP_MIN(span->bytes, INT64_MAX)};
    for (size_t i = 0; i < WP_COUNT_OF(fields); i++)
        fprintf(text, " %" PRId64, fields[i]);
}

/* As one text, since a JSON value for each number would take ten times the memory. */
static json_t *describe_spans(axis time, const wp_timeline_span *spans, size_t count)
{
    char *numbers = NULL;
    size_t size;
    FILE *text = open_memstream(&numbers, &size);
    for (size_t i = 0; text && i < count; i++)
        put_span(text, time, &spans[i], i ? spans[i - 1].end_ns : 0);
    json_t *all = text && fclose(text) == 0 ? json_stringn_nocheck(numbers, size) : NULL;
    free(numbers);
    return all;
}

static json_t *describe_mark(axis time, const wp_timeline_mark *mark)
{
    if (!mark || !mark->row)
        return json_null();
    return OBJECT({"row", json_integer(mark->row->index)},
                  {"span", describe_spans(time, &mark->span, 1)});
}

/*
 * Without a marker, a finished rank is known for as long as its results say. Otherwise a thread is
 * known only up to its last record.
 */
static json_t *describe_row(const wp_timeline *self, axis time, const wp_timeline_row *row)
{
    static const char *const kinds[] = {"thread", "regions", "stops"};
    const wp_timeline_rank *rank = wp_map_get(&self->ranks_by_number, (uint64_t)row->rank);
    int64_t begin_ns = rank->began_ns >= 0 ? rank->began_ns : time.origin_ns;
    int64_t end_ns = rank->stopped_ns >= 0 ? rank->stopped_ns : WP_MAX(rank->known_ns, row->end_ns);
    if (rank->began_ns < 0 && rank->record && rank->record->finished && !row->number)
        end_ns = WP_MAX(end_ns, begin_ns + WP_MIN(wp_rank_span_ns(rank->record), INT64_MAX / 2));
    return OBJECT({"kind", json_string(kinds[row->kind])}, {"rank", json_integer(row->rank)},
                  {"number", json_integer(row->number)},
                  {"is_shared", json_boolean(row->is_shared)},
                  {"begin", seconds_at(time, begin_ns)}, {"end", seconds_at(time, end_ns)},
                  {"events", describe_spans(time, row->events.items, row->events.count)},
                  {"path", describe_spans(time, row->path.items, row->path.count)});
}

/* Once the labels have used up their room, one keeps only its kind. */
static json_t *describe_label(axis time, const wp_timeline_label *label, bool has_room)
{
    static const char *const kinds[] = {"call", "wait", "idle", "region", "nothing"};
    const wp_place_record *place = label->place;
    if (!has_room && label->name->kind != WP_SHOWS_IDLE && label->name->kind != WP_SHOWS_NOTHING)
        return OBJECT({"name", json_string("other")},
                      {"kind", json_string(kinds[label->name->kind])});
    json_t *item = OBJECT({"name", wp_page_text(label->name->text)},
                          {"kind", json_string(kinds[label->name->kind])},
                          {"longest", describe_mark(time, &label->longest)});
    return !place
               ? item
               : PUT_ALL(
                     item,
                     {"file", wp_page_text(basename(place->line ? place->file : place->module))},
                     {"line", json_integer(place->line)}, {"address", json_integer(place->address)},
                     {"function", wp_page_text(place->function)});
}

static json_t *describe_labels(const wp_timeline *self, axis time)
{
    json_t *all = json_array();
    for (size_t i = 0, bytes = 0; i < self->labels.count; i++) {
        json_t *next = describe_label(time, self->labels.items[i], bytes < LABELS_BYTES);
        bytes += wp_page_bytes(next);
        all = append(all, next);
    }
    return all;
}

static json_t *describe_hotspots(const wp_timeline *self, axis time)
{
    const wp_profile *profile = &self->summary->profile;
    json_t *all = json_array();
    for (size_t i = 0, bytes = 0; i < profile->hotspots.count && bytes < HOTSPOTS_BYTES; i++) {
        const wp_hotspot *function = profile->hotspots.items[i];
        const wp_timeline_mark *mark = wp_map_get(&self->path_marks, function->path_tick);
        if (!mark || !mark->row)
            continue;
        json_t *next =
            OBJECT({"number", json_integer((json_int_t)i)}, {"stretch", describe_mark(time, mark)});
        bytes += wp_page_bytes(next);
        all = append(all, next);
    }
    return all;
}

/* Joins more events until they fit. */
static json_t *describe_rows(wp_timeline *self, axis *time)
{
    for (;;) {
        *time = choose_axis(self);
        json_t *rows = json_array();
        for (size_t i = 0; i < self->rows.list.count; i++)
            rows = append(rows, describe_row(self, *time, self->rows.list.items[i]));
        if (!rows || wp_page_bytes(rows) <= ROWS_BYTES)
            return rows;
        json_decref(rows);
        wp_timeline_thin(&self->rows, self->rows.span_count / 4 * 3);
    }
}

static json_t *describe(wp_timeline *self)
{
    axis time;
    json_t *rows = describe_rows(self, &time), *labels = describe_labels(self, time);
    return OBJECT({"rows", rows}, {"labels", labels}, {"hotspots", describe_hotspots(self, time)},
                  {"origin_ns", json_integer(time.origin_ns)},
                  {"unit_ns", json_integer(time.unit_ns)},
                  {"grain_ns", json_integer(self->rows.grain_ns)},
                  {"lacks_threads", json_boolean(self->lacks_threads)},
                  {"lacks_regions", json_boolean(self->lacks_regions)});
}

static bool has_trace(const wp_summary *summary, const char *directory)
{
    char path[PATH_MAX];
    for (int64_t node = 0; node <= (int64_t)summary->nodes.count; node++)
        if (wp_trace_path(path, directory, node) && access(path, F_OK) == 0)
            return true;
    return false;
}

json_t *wp_timeline_data(wp_summary *summary, const char *directory, wp_error *error)
{
    if (!has_trace(summary, directory))
        return json_null();
    wp_timeline self = {summary};
    json_t *data = NULL;
    wp_error cause;
    if (wp_timeline_read(&self, directory, &cause))
        data = describe(&self);
    else if (wp_summary_note(summary, "There is no timeline: %s.", cause.text))
        data = json_null();
    if (!data)
        wp_fail(error, "out of memory");
    wp_timeline_release(&self);
    return data;
}
