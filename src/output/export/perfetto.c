#include "output/export/perfetto.h"

#include "analysis/parts/words.h"
#include "output/export/figures.h"
#include "output/export/labels.h"

/* An event is put together in memory, since a call of stdio for each key would double the time. */
enum { FIELDS_SIZE = 512 };

typedef struct {
    FILE *stream;
    wp_labels labels;
    wp_map named; /* the ranks and threads that have a name */
    bool has_begun;
} writer;

WP_INLINE char *add_text(char *end, const char *text)
{
    return mempcpy(end, text, strlen(text));
}

WP_INLINE char *add_number(char *end, const char *key, uint64_t number)
{
    return wp_add_digits(add_text(end, key), ':', number, 1);
}

WP_INLINE char *add_if_known(char *end, const char *key, int32_t number)
{
    return number >= 0 ? add_number(end, key, (uint64_t)number) : end;
}

WP_INLINE char *add_microseconds(char *end, const char *key, int64_t time_ns)
{
    end = add_number(end, key, (uint64_t)WP_MAX(time_ns, 0) / 1000);
    return wp_add_digits(end, '.', (uint64_t)WP_MAX(time_ns, 0) % 1000, 3);
}

/* Perfetto keeps the numbers 0 for the kernel's idle task. */
static char *add_head(char *end, const wp_traced *record, char phase)
{
    end = add_text(end, ",\n{\"ph\":\"");
    *end++ = phase;
    end = add_number(end, "\",\"pid\"", (uint64_t)record->rank + 1);
    return add_number(end, ",\"tid\"", (uint64_t)WP_MAX(record->thread, 0) + 1);
}

/* The name goes last, as it may have any length. */
static bool put_event(writer *self, char *fields, char *end, const char *name, const char *closing)
{
    const wp_label *label = wp_label_of(&self->labels, name, 0);
    if (!label)
        return false;
    if (!self->has_begun) {
        fputs_unlocked("{\"traceEvents\":", self->stream);
        *fields = '[';
        self->has_begun = true;
    }
    fwrite_unlocked(fields, 1, (size_t)(add_text(end, "\"name\":") - fields), self->stream);
    fputs_unlocked(label->json, self->stream);
    for (; *closing; closing++)
        putc_unlocked(*closing, self->stream);
    return true;
}

static WP_COLD bool put_name(writer *self, const wp_traced *record, int32_t thread)
{
    wp_sentence name = {0};
    char fields[FIELDS_SIZE], *end = add_text(add_head(fields, record, 'M'), ",\"name\":");
    if (thread < 0)
        wp_say(&name, "rank %d on %s", record->rank, record->node_name);
    else
        wp_say(&name, "thread %d", thread);
    end = add_text(end, thread < 0 ? "\"process_name\"" : "\"thread_name\"");
    return put_event(self, fields, add_text(end, ",\"args\":{"), name.text, "}}");
}

static bool name_once(writer *self, const wp_traced *record, int32_t thread)
{
    uint64_t key = (uint64_t)record->rank << 32 | (uint32_t)thread;
    return wp_map_get(&self->named, key) ||
           (wp_map_put(&self->named, key, self) && put_name(self, record, thread));
}

static bool put_call(writer *self, const wp_traced *record)
{
    const wp_traced_call *call = &record->call;
    bool is_call = record->kind == WP_TRACE_CALL, is_send = record->kind == WP_TRACE_SEND_STARTED;
    char fields[FIELDS_SIZE], *end = add_head(fields, record, is_call ? 'X' : 'i');
    end = add_microseconds(end, ",\"ts\"", is_call || is_send ? record->begin_ns : record->end_ns);
    if (is_call)
        end = add_microseconds(end, ",\"dur\"", record->end_ns - record->begin_ns);
    end = add_number(end, ",\"args\":{\"bytes\"", call->bytes);
    end = add_if_known(end, ",\"to\"", call->to.world_rank);
    end = add_if_known(end, ",\"to_tag\"", call->to.tag);
    end = add_if_known(end, ",\"from\"", call->from.world_rank);
    end = add_if_known(end, ",\"from_tag\"", call->from.tag);
    end = add_if_known(end, ",\"root\"", call->root);
    const char *name = is_call ? call->name : is_send ? "send" : "arrival";
    return put_event(self, fields, add_text(end, "},"), name, "}");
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
    char fields[FIELDS_SIZE];
    char *end = add_microseconds(add_head(fields, record, 'C'), ",\"ts\"", record->begin_ns);
    end += snprintf(end, 64, ",\"args\":{\"value\":%.15g},", value);
    return put_event(self, fields, end, name.text, "}");
}

static bool put_scope(writer *self, const wp_traced *record)
{
    char fields[FIELDS_SIZE];
    char *end = add_head(fields, record, record->kind == WP_TRACE_ENTER ? 'B' : 'E');
    end = add_microseconds(end, ",\"ts\"", record->end_ns);
    return put_event(self, fields, add_text(end, ","), record->scope.name, "}");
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
