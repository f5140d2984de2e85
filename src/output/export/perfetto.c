#include "output/export/perfetto.h"

#include "analysis/parts/words.h"
#include "output/export/figures.h"
#include "output/export/labels.h"
#include "output/export/pairing.h"
#include "output/export/transfers.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>

/*
 * Events are put together in memory, since a call of stdio for each key would double the time. One
 * has at most two labels, and little besides.
 */
enum { FULL_BYTES = 64 << 10, LONG_LABEL_BYTES = 8 << 10, BUFFER_BYTES = FULL_BYTES + (20 << 10) };

typedef struct {
    FILE *stream;
    const wp_trace_reading *reading;
    wp_pairing pairing;
    wp_labels labels, places;
    wp_map named;         /* the ranks and threads that have a name */
    uint64_t named_chunk; /* the last whose rank and thread are known to have one */
    bool has_begun;
    char *end;
    char buffer[BUFFER_BYTES];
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

/* As text, since a reader may take a number for a double. */
WP_INLINE char *add_id(char *end, const char *key, uint64_t id)
{
    end = add_text(add_text(end, key), ":\"0x");
    for (int shift = 60; shift >= 0; shift -= 4)
        *end++ = "0123456789abcdef"[id >> shift & 15];
    return add_text(end, "\"");
}

static char *flush(writer *self, char *end)
{
    fwrite_unlocked(self->buffer, 1, (size_t)(end - self->buffer), self->stream);
    return self->buffer;
}

static char *add_label(writer *self, char *end, const wp_label *label)
{
    if (WP_LIKELY(label->json_length < LONG_LABEL_BYTES))
        return mempcpy(end, label->json, label->json_length);
    end = flush(self, end);
    fputs_unlocked(label->json, self->stream);
    return end;
}

/* Perfetto keeps the numbers 0 for the kernel's idle task. */
WP_INLINE char *begin_event(writer *self, char phase, int64_t rank, int32_t thread)
{
    char *end = self->end - self->buffer < FULL_BYTES ? self->end : flush(self, self->end);
    end = WP_LIKELY(self->has_begun) ? add_text(end, ",") : add_text(end, "{\"traceEvents\":[");
    self->has_begun = true;
    end = add_text(end, "\n{\"ph\":\"");
    *end++ = phase;
    end = add_number(end, "\",\"pid\"", (uint64_t)rank + 1);
    return add_number(end, ",\"tid\"", (uint64_t)WP_MAX(thread, 0) + 1);
}

/* False, as are those that call it, for want of memory. */
WP_INLINE bool end_event(writer *self, char *end, const wp_label *name, const char *closing)
{
    if (name)
        self->end = add_text(add_label(self, add_text(end, "\"name\":"), name), closing);
    return name;
}

static const wp_label *name_in_chunk(writer *self, const char *name)
{
    return wp_label_in(&self->labels, name, 0, self->reading->at.chunk);
}

/* Adds the key, the place and `closing`, if the place has a name. NULL for want of memory. */
WP_INLINE char *add_place(writer *self, char *end, const char *key, const wp_place_record *place,
                          const char *closing)
{
    const wp_label *label = place ? wp_label_of_place(&self->places, place) : NULL;
    if (!label || !*label->text)
        return place && !label ? NULL : end;
    return add_text(add_label(self, add_text(end, key), label), closing);
}

static bool put_name(writer *self, int64_t rank, int32_t thread, const char *name)
{
    char *end = add_text(begin_event(self, 'M', rank, thread), ",\"name\":");
    end = add_text(end, thread < 0 ? "\"process_name\"" : "\"thread_name\"");
    return end_event(self, add_text(end, ",\"args\":{"), wp_label_of(&self->labels, name, 0), "}}");
}

static WP_PRINTF(4) bool name_once(writer *self, int64_t rank, int32_t thread, const char *format,
                                   ...)
{
    uint64_t key = (uint64_t)rank << 32 | (uint32_t)WP_MAX(thread, -1);
    if (wp_map_get(&self->named, key))
        return true;
    wp_sentence name;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name.text, sizeof name.text, format, arguments);
    va_end(arguments);
    return wp_map_put(&self->named, key, self) && put_name(self, rank, thread, name.text);
}

static bool name_owners(writer *self, const wp_traced *record)
{
    self->named_chunk = self->reading->at.chunk;
    return name_once(self, record->rank, -1, "rank %d on %s", record->rank, record->node_name) &&
           name_once(self, record->rank, record->thread, "thread %d", record->thread);
}

WP_INLINE char *begin_slice(writer *self, int64_t rank, int32_t thread, const wp_traced *record)
{
    char *end = add_microseconds(begin_event(self, 'X', rank, thread), ",\"ts\"", record->begin_ns);
    return add_microseconds(end, ",\"dur\"", record->end_ns - record->begin_ns);
}

static bool put_call(writer *self, const wp_traced *record)
{
    const wp_traced_call *call = &record->call;
    char *end = begin_slice(self, record->rank, record->thread, record);
    end = add_number(end, ",\"args\":{\"bytes\"", call->bytes);
    end = add_if_known(end, ",\"to\"", call->to.world_rank);
    end = add_if_known(end, ",\"to_tag\"", call->to.tag);
    end = add_if_known(end, ",\"from\"", call->from.world_rank);
    end = add_if_known(end, ",\"from_tag\"", call->from.tag);
    end = add_if_known(end, ",\"root\"", call->root);
    end = add_place(self, end, ",\"place\":", record->place, "");
    return end && end_event(self, add_text(end, "},"), name_in_chunk(self, call->name), "}");
}

/*
 * A slice of no length. An instant cannot have an arrow, and one that ends at a call would point to
 * that call's begin, which may lie before the send.
 */
static void put_message_end(void *context, int32_t rank, const wp_message_end *message,
                            uint64_t arrow)
{
    writer *self = context;
    char *end = begin_event(self, 'X', rank, message->thread);
    end = add_text(add_microseconds(end, ",\"ts\"", message->at_ns), ",\"dur\":0");
    if (arrow) {
        end = add_id(end, ",\"bind_id\"", arrow);
        end = message->is_send ? add_text(end, ",\"flow_out\":true")
                               : add_text(end, ",\"flow_in\":true");
    }
    end = add_number(end, ",\"args\":{\"bytes\"", message->bytes);
    if (message->is_send) {
        end =
            add_if_known(add_if_known(end, ",\"to\"", message->peer), ",\"to_tag\"", message->tag);
        self->end = add_text(end, "},\"name\":\"send\"}");
    } else {
        end = add_if_known(end, ",\"from\"", message->peer);
        end = add_if_known(end, ",\"from_tag\"", message->tag);
        self->end = add_text(end, "},\"name\":\"arrival\"}");
    }
}

/* One that is no message between two ranks, such as the bytes of a read. */
static void put_lone_part(writer *self, const wp_traced *record)
{
    bool is_send = record->kind == WP_TRACE_SEND_STARTED;
    const wp_traced_peer *peer = is_send ? &record->call.to : &record->call.from;
    int64_t at_ns = is_send ? record->begin_ns : WP_MAX(record->end_ns - 1, record->begin_ns);
    put_message_end(self, record->rank,
                    &(wp_message_end){at_ns, record->call.bytes, record->thread, peer->world_rank,
                                      peer->tag, is_send},
                    0);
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
    char *end = begin_event(self, 'C', record->rank, record->thread);
    end = add_microseconds(end, ",\"ts\"", record->begin_ns);
    end += snprintf(end, 64, ",\"args\":{\"value\":%.15g},", value);
    return end_event(self, end, wp_label_of(&self->labels, name.text, 0), "}");
}

static bool end_with_place(writer *self, char *end, const wp_traced *record, const char *name)
{
    end = add_place(self, end, ",\"args\":{\"place\":", record->place, "}");
    return end && end_event(self, add_text(end, ","), name_in_chunk(self, name), "}");
}

static bool put_edge(writer *self, const wp_traced *record, char phase, const char *name)
{
    char *end = begin_event(self, phase, record->rank, record->thread);
    return end_with_place(self, add_microseconds(end, ",\"ts\"", record->end_ns), record, name);
}

static bool put_wait(writer *self, const wp_traced *record, const char *name)
{
    return record->end_ns == record->begin_ns ||
           end_with_place(self, begin_slice(self, record->rank, record->thread, record), record,
                          name);
}

/* Each name has a track of its own in its rank, so regions may overlap as they like. */
static bool put_region(writer *self, const wp_traced *record)
{
    const wp_label *name = name_in_chunk(self, record->scope.name);
    char *end = begin_event(self, record->kind == WP_TRACE_ENTER ? 'b' : 'e', record->rank, 0);
    end = add_microseconds(end, ",\"ts\"", record->end_ns);
    end = add_id(end, ",\"cat\":\"region\",\"id2\":{\"local\"", name ? name->number : 0);
    return end_event(self, add_text(end, "},"), name, "}");
}

/* In a process behind the last rank. */
static bool put_stretch(writer *self, const wp_traced *record)
{
    int64_t process = self->reading->ranks;
    if (!name_once(self, process, -1, "critical path%s",
                   self->reading->path_is_estimated ? " (estimated)" : "") ||
        !name_once(self, process, 0, "sampled work on the path"))
        return false;
    char *end = wp_add_digits(add_text(begin_slice(self, process, 0, record), ",\"name\":\"rank"),
                              ' ', (uint64_t)record->rank, 1);
    end = wp_add_digits(add_text(end, ", thread"), ' ', (uint64_t)WP_MAX(record->thread, 0), 1);
    self->end = add_text(end, "\"}");
    return true;
}

static bool put_record(writer *self, const wp_traced *record)
{
    switch (record->kind) {
    case WP_TRACE_CALL:
        return put_call(self, record);
    case WP_TRACE_SEND_STARTED:
    case WP_TRACE_ARRIVED:
        if (!wp_sends(self->reading, record) && !wp_receives(record))
            put_lone_part(self, record);
        return true;
    case WP_TRACE_SAMPLE:
        return put_sample(self, record);
    case WP_TRACE_ENTER:
    case WP_TRACE_LEAVE:
        if (record->thread == WP_TRACE_OF_RANK)
            return put_region(self, record);
        return put_edge(self, record, record->kind == WP_TRACE_ENTER ? 'B' : 'E',
                        record->scope.name);
    case WP_TRACE_TEAM_BEGIN:
        return put_wait(self, record, "omp fork") &&
               put_edge(self, record, 'B', WP_TRACE_TEAM_NAME);
    case WP_TRACE_TEAM_END:
        return put_edge(self, record, 'E', WP_TRACE_TEAM_NAME);
    case WP_TRACE_WAIT:
        return put_wait(self, record, wp_wait_name(&record->wait));
    case WP_TRACE_STRETCH:
        return put_stretch(self, record);
    default:
        return true;
    }
}

static bool cannot_pair(wp_error *error)
{
    return errno == ENOMEM
               ? wp_fail(error, "out of memory")
               : wp_fail(error, "cannot count so many tags in $TMPDIR: %s", strerror(errno));
}

static bool visit(void *context, const wp_traced *record, wp_error *error)
{
    writer *self = context;
    bool is_named = self->named_chunk == self->reading->at.chunk || name_owners(self, record);
    if (!is_named || !put_record(self, record) || ferror_unlocked(self->stream))
        return wp_fail(error, "out of memory");
    return wp_pairing_add(&self->pairing, record) || cannot_pair(error);
}

bool wp_export_perfetto(FILE *stream, wp_trace_reading *reading, wp_error *error)
{
    writer self = {stream, reading, {reading, put_message_end, &self}, .end = self.buffer};
    reading->order = WP_TRACE_BY_TIME;
    reading->visit = visit;
    reading->context = &self;
    bool done =
        wp_read_trace(reading, error) && (wp_pairing_finish(&self.pairing) || cannot_pair(error));
    if (done)
        flush(&self, add_text(self.end, self.has_begun ? "\n],\"displayTimeUnit\":\"ns\"}\n"
                                                       : "{\"traceEvents\":[]}\n"));
    wp_pairing_release(&self.pairing);
    wp_labels_release(&self.labels);
    wp_labels_release(&self.places);
    wp_map_clear(&self.named, NULL);
    return done;
}
