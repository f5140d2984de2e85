#include "export/perfetto.h"

#include "export/figures.h"
#include "export/labels.h"
#include "report/words.h"

typedef struct {
    FILE *stream;
    wp_labels labels;
    wp_map named; /* the ranks and threads that have a name */
    bool has_begun;
} writer;

static void put_number(FILE *stream, const char *key, uint64_t number)
{
    fputs_unlocked(key, stream);
    wp_put_digits(stream, ':', number, 1);
}

static void put_microseconds(FILE *stream, const char *key, int64_t time_ns)
{
    put_number(stream, key, (uint64_t)WP_MAX(time_ns, 0) / 1000);
    wp_put_digits(stream, '.', (uint64_t)WP_MAX(time_ns, 0) % 1000, 3);
}

/* Perfetto keeps the numbers 0 for the kernel's idle task. */
static bool begin_event(writer *self, const wp_traced *record, char phase, const char *name)
{
    const wp_label *label = wp_label_of(&self->labels, name, 0);
    if (!label)
        return false;
    fputs_unlocked(self->has_begun ? ",\n{\"ph\":\"" : "{\"traceEvents\":[\n{\"ph\":\"",
                   self->stream);
    self->has_begun = true;
    putc_unlocked(phase, self->stream);
    fputs_unlocked("\",\"name\":", self->stream);
    fputs_unlocked(label->json, self->stream);
    put_number(self->stream, ",\"pid\"", (uint64_t)record->rank + 1);
    put_number(self->stream, ",\"tid\"", (uint64_t)WP_MAX(record->thread, 0) + 1);
    return true;
}

static bool name_once(writer *self, const wp_traced *record, int32_t thread)
{
    uint64_t key = (uint64_t)record->rank << 32 | (uint32_t)thread;
    if (wp_map_get(&self->named, key))
        return true;
    wp_sentence name = {0};
    if (thread < 0)
        wp_say(&name, "rank %d on %s", record->rank, record->node_name);
    else
        wp_say(&name, "thread %d", thread);
    const wp_label *label = wp_label_of(&self->labels, name.text, 0);
    return label && wp_map_put(&self->named, key, self) &&
           begin_event(self, record, 'M', thread < 0 ? "process_name" : "thread_name") &&
           fprintf(self->stream, ",\"args\":{\"name\":%s}}", label->json) > 0;
}

static bool put_call(writer *self, const wp_traced *record)
{
    const wp_traced_call *call = &record->call;
    bool is_call = record->kind == WP_TRACE_CALL, is_send = record->kind == WP_TRACE_SEND_STARTED;
    if (!begin_event(self, record, is_call ? 'X' : 'i',
                     is_call   ? call->name
                     : is_send ? "send"
                               : "arrival"))
        return false;
    put_microseconds(self->stream, ",\"ts\"",
                     is_call || is_send ? record->begin_ns : record->end_ns);
    if (is_call)
        put_microseconds(self->stream, ",\"dur\"", record->end_ns - record->begin_ns);
    put_number(self->stream, ",\"args\":{\"bytes\"", call->bytes);
    const struct {
        const char *key;
        int32_t value;
    } details[] = {{",\"to\"", call->to.world_rank},
                   {",\"to_tag\"", call->to.tag},
                   {",\"from\"", call->from.world_rank},
                   {",\"from_tag\"", call->from.tag},
                   {",\"root\"", call->root}};
    for (size_t i = 0; i < WP_COUNT_OF(details); i++)
        if (details[i].value >= 0)
            put_number(self->stream, details[i].key, (uint64_t)details[i].value);
    fputs_unlocked("}}", self->stream);
    return true;
}

/* A counter holds its value from its time on, so an interval's value stands at its begin. */
static bool put_sample(writer *self, const wp_traced *record)
{
    const wp_trace_metric_info *metric = &record->sample.metric;
    double value = wp_sample_real(metric, record->sample.value);
    if (!isfinite(value))
        return true;
    wp_sentence name;
    snprintf(name.text, sizeof name.text, "%.900s [%.40s%s]", metric->name, metric->unit,
             metric->estimated ? ", estimated" : "");
    if (!begin_event(self, record, 'C', name.text))
        return false;
    put_microseconds(self->stream, ",\"ts\"", record->begin_ns);
    return fprintf(self->stream, ",\"args\":{\"value\":%.15g}}", value) > 0;
}

static bool put_scope(writer *self, const wp_traced *record)
{
    if (!begin_event(self, record, record->kind == WP_TRACE_ENTER ? 'B' : 'E', record->scope.name))
        return false;
    put_microseconds(self->stream, ",\"ts\"", record->end_ns);
    putc_unlocked('}', self->stream);
    return true;
}

static bool put_record(writer *self, const wp_traced *record)
{
    if (!name_once(self, record, -1) || !name_once(self, record, record->thread))
        return false;
    switch (record->kind) {
    case WP_TRACE_CALL:
    case WP_TRACE_SEND_STARTED:
    case WP_TRACE_ARRIVED:
        return put_call(self, record);
    case WP_TRACE_SAMPLE:
        return put_sample(self, record);
    case WP_TRACE_ENTER:
    case WP_TRACE_LEAVE:
        return put_scope(self, record);
    default:
        return true;
    }
}

static bool visit(void *context, const wp_traced *record, wp_error *error)
{
    writer *self = context;
    return (put_record(self, record) && !ferror_unlocked(self->stream)) ||
           wp_fail(error, "out of memory");
}

bool wp_export_perfetto(FILE *stream, wp_trace_reading *reading, wp_error *error)
{
    writer self = {stream};
    reading->visit = visit;
    reading->context = &self;
    bool done = wp_read_trace(reading, error);
    if (done)
        fputs(self.has_begun ? "\n],\"displayTimeUnit\":\"ns\"}\n" : "{\"traceEvents\":[]}\n",
              stream);
    wp_labels_release(&self.labels);
    wp_map_clear(&self.named, NULL);
    return done;
}
