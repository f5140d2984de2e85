#include "output/html/timeline.h"

#include "format/trace/reader.h"
#include "output/export/labels.h"
#include "output/json/sections.h"
#include "output/json/values.h"

#include <math.h>
#include <unistd.h>

enum { RANK_LIMIT = 128, ROW_LIMIT = 256, SPAN_LIMIT = 80000, NAME_LIMIT = 1000 };

/* One call, or several that lie within one grain of time. */
typedef struct {
    int64_t begin_ns, end_ns, busy_ns, calls;
    int64_t longest_ns; /* of the one that gives the name */
    uint32_t name;
} span;

typedef struct {
    int32_t rank, thread;
    WP_ARRAY(span) spans;
} row;

typedef struct {
    const wp_summary *summary;
    wp_labels names;
    wp_map rows;
    size_t span_count;
    int64_t grain_ns, rank_stride;
    bool lacks_threads;
    wp_power_bins power;
} timeline;

static wp_summary *noted;

static void note(const char *text)
{
    wp_summary_note(noted, "The trace: %s.", text);
}

static bool join(span *last, const span *next, int64_t grain_ns)
{
    if (next->end_ns - last->begin_ns >= grain_ns)
        return false;
    *last = (span){last->begin_ns,
                   next->end_ns,
                   last->busy_ns + next->busy_ns,
                   last->calls + next->calls,
                   WP_MAX(last->longest_ns, next->longest_ns),
                   (next->longest_ns > last->longest_ns ? next : last)->name};
    return true;
}

static void coarsen(timeline *self)
{
    self->grain_ns = WP_MAX(2 * self->grain_ns, 1000);
    self->span_count = 0;
    size_t cursor = 0;
    for (row *line; (line = wp_map_next(&self->rows, &cursor));) {
        size_t kept = 0;
        for (size_t i = 0; i < line->spans.count; i++)
            if (!kept || !join(&line->spans.items[kept - 1], &line->spans.items[i], self->grain_ns))
                line->spans.items[kept++] = line->spans.items[i];
        self->span_count += line->spans.count = kept;
    }
}

static bool add_call(timeline *self, const wp_traced *record)
{
    uint64_t key = (uint64_t)record->rank << 32 | (uint32_t)record->thread;
    row *line = wp_map_get(&self->rows, key);
    if (!line && record->thread > 0 && self->rows.count >= ROW_LIMIT)
        return self->lacks_threads = true;
    if (!line && !(line = wp_map_add_new(&self->rows, key, sizeof *line)))
        return false;
    line->rank = record->rank;
    line->thread = record->thread;
    const wp_label *name = wp_label_of(
        &self->names, self->names.list.count < NAME_LIMIT ? record->call.name : "MPI", 0);
    int64_t length_ns = record->end_ns - record->begin_ns;
    span next = {record->begin_ns, record->end_ns,         length_ns, 1,
                 length_ns,        name ? name->number : 0};
    if (line->spans.count && join(&line->spans.items[line->spans.count - 1], &next, self->grain_ns))
        return true;
    if (!name || !WP_ADD_COPY(line->spans, next))
        return false;
    for (self->span_count++; self->span_count > SPAN_LIMIT;)
        coarsen(self);
    return true;
}

static bool visit(void *context, const wp_traced *record, wp_error *error)
{
    timeline *self = context;
    const wp_traced_sample *sample = &record->sample;
    if (record->kind == WP_TRACE_SAMPLE && isfinite(sample->value.real) &&
        (sample->counted || (sample->metric.estimated && self->summary->estimated_nodes)))
        wp_power_add(&self->power, record->begin_ns, record->end_ns,
                     sample->value.real * wp_seconds((double)(record->end_ns - record->begin_ns)));
    return record->kind != WP_TRACE_CALL || record->rank % self->rank_stride ||
           record->rank >= self->summary->run.ranks || add_call(self, record) ||
           wp_fail(error, "out of memory");
}

/* Five numbers for each span: the pause before it, its length, its time in MPI, its calls, its
 * name. */
static json_t *describe_row(const row *line)
{
    json_t *spans = json_array();
    for (size_t i = 0; i < line->spans.count; i++) {
        const span *next = &line->spans.items[i];
        const int64_t numbers[] = {next->begin_ns - (i ? next[-1].end_ns : 0),
                                   next->end_ns - next->begin_ns, next->busy_ns, next->calls,
                                   next->name};
        for (size_t k = 0; k < WP_COUNT_OF(numbers); k++)
            spans = append(spans, json_integer(numbers[k]));
    }
    return json_pack("{si si so}", "rank", line->rank, "thread", line->thread, "spans", spans);
}

static json_t *describe(timeline *self)
{
    json_t *rows = json_array(), *names = json_array(), *power = json_array();
    size_t cursor = 0;
    for (const row *line; (line = wp_map_next(&self->rows, &cursor));)
        rows = append(rows, describe_row(line));
    for (size_t i = 0; i < self->names.list.count; i++)
        names = append(names, json_string(self->names.list.items[i]->text));
    for (size_t i = 0, count = wp_power_narrow(&self->power, WP_POWER_BINS); i < count; i++)
        power = append(power, wp_json_power_step(&self->power, i));
    return json_pack("{so so so sI sI sb}", "rows", rows, "names", names, "power", power,
                     "grain_ns", (json_int_t)self->grain_ns, "rank_stride",
                     (json_int_t)self->rank_stride, "lacks_threads", self->lacks_threads);
}

static void release_row(void *line)
{
    free(((row *)line)->spans.items);
    free(line);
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
    timeline self = {summary, .rank_stride = (summary->run.ranks - 1) / RANK_LIMIT + 1};
    wp_trace_reading reading = {directory, note, NULL, visit, &self};
    noted = summary;
    json_t *data = NULL;
    wp_error cause;
    if (wp_read_trace(&reading, &cause))
        data = describe(&self);
    else if (wp_summary_note(summary, "There is no timeline: %s.", cause.text))
        data = json_null();
    if (!data)
        wp_fail(error, "out of memory");
    wp_map_clear(&self.rows, release_row);
    wp_labels_release(&self.names);
    return data;
}
