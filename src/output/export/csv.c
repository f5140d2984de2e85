#include "output/export/csv.h"

#include "base/clock.h"
#include "output/export/figures.h"
#include "output/export/labels.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static void put_heading(FILE *stream)
{
    fputs("kind,node,rank,thread,begin_s,end_s,name,comm,comm_size,to,to_tag,to_bytes,from,"
          "from_tag,from_bytes,root,bytes,receive,file_offset,error,value,unit,source,basis,file,"
          "line\n",
          stream);
}

/* A spreadsheet would run text that begins like a formula; an apostrophe keeps it text. */
static void put_quoted(FILE *stream, const char *text)
{
    putc_unlocked('"', stream);
    if (text[strspn(text, " ")] && strchr("=+-@\t\r\n'", text[strspn(text, " ")]))
        putc_unlocked('\'', stream);
    for (; *text; text++) {
        if (*text == '"')
            putc_unlocked('"', stream);
        putc_unlocked(*text, stream);
    }
    putc_unlocked('"', stream);
}

static bool is_plain(const char *text)
{
    for (const char *next = text; *next; next++) {
        bool letter = (*next | 0x20) >= 'a' && (*next | 0x20) <= 'z';
        if (!letter && *next != '_' && (*next < '0' || *next > '9') &&
            (next == text || (*next != '-' && *next != '.')))
            return false;
    }
    return true;
}

bool wp_csv_put_text(FILE *stream, const char *text, wp_text_level level)
{
    if (is_plain(text)) {
        fputs_unlocked(text, stream);
        return true;
    }
    char *valid = wp_safe_text(text, level);
    if (!valid)
        return false;
    put_quoted(stream, valid);
    free(valid);
    return true;
}

/* Each of these begins its field with the comma. */
static bool put_text(FILE *stream, const char *text)
{
    putc_unlocked(',', stream);
    return wp_csv_put_text(stream, text, WP_TEXT_VALID);
}

/* Numbers are put together in memory, and go to the stream in one piece. */
enum { NUMBERS_SIZE = 16 * WP_DIGITS_SIZE };

WP_INLINE char *add_count(char *end, bool present, uint64_t number)
{
    *end = ',';
    return present ? wp_add_digits(end, ',', number, 1) : end + 1;
}

/* A negative one is none. */
WP_INLINE char *add_index(char *end, int64_t number)
{
    return add_count(end, number >= 0, (uint64_t)number);
}

WP_INLINE char *add_seconds(char *end, int64_t time_ns)
{
    end = add_count(end, true, (uint64_t)(time_ns / WP_NS_PER_S));
    return wp_add_digits(end, '.', (uint64_t)(time_ns % WP_NS_PER_S), 9);
}

WP_INLINE char *add_peer(char *end, const wp_traced_peer *peer)
{
    end = add_index(add_index(end, peer->world_rank), peer->tag);
    return add_count(end, peer->present, peer->bytes);
}

static void put_thread_and_times(FILE *stream, const wp_traced *record)
{
    char numbers[NUMBERS_SIZE], *end = add_index(add_index(numbers, record->rank), record->thread);
    end = add_seconds(add_seconds(end, record->begin_ns), record->end_ns);
    fwrite_unlocked(numbers, 1, (size_t)(end - numbers), stream);
}

static bool put_call(FILE *stream, const wp_traced_call *call)
{
    if (!put_text(stream, call->name))
        return false;
    char numbers[NUMBERS_SIZE], *end;
    /* With a letter in front, no spreadsheet rounds the 64 bits. */
    if (call->comm > 1)
        end = numbers + sprintf(numbers, ",c%016" PRIx64, call->comm);
    else
        end = call->comm ? stpcpy(numbers, ",world") : stpcpy(numbers, ",");
    end = add_count(end, call->comm_size > 0, (uint64_t)call->comm_size);
    end = add_peer(add_peer(end, &call->to), &call->from);
    end = add_count(add_index(end, call->root), true, call->bytes);
    end = add_index(add_count(end, call->receive, call->receive), call->file_offset);
    end = stpcpy(add_count(end, call->error, (uint32_t)call->error), ",,,,");
    fwrite_unlocked(numbers, 1, (size_t)(end - numbers), stream);
    return true;
}

static void put_value(FILE *stream, const wp_trace_metric_info *metric, wp_trace_value value)
{
    bool scaled = metric->base && metric->exponent;
    if (metric->type == WP_TRACE_INT64 && !scaled) {
        fprintf(stream, ",%" PRId64, value.integer);
    } else if (metric->type == WP_TRACE_UINT64 && !scaled) {
        fprintf(stream, ",%" PRIu64, value.bits);
    } else {
        double real = wp_sample_real(metric, value);
        fprintf(stream, isfinite(real) ? ",%.15g" : ",", real);
    }
}

static bool put_sample(FILE *stream, const wp_traced_sample *sample)
{
    const wp_trace_metric_info *metric = &sample->metric;
    if (!put_text(stream, metric->name))
        return false;
    fputs_unlocked(",,,,,,,,,,,,,", stream);
    put_value(stream, metric, sample->value);
    if (!put_text(stream, metric->unit) || !put_text(stream, metric->source))
        return false;
    if (metric->estimated)
        fputs_unlocked(",estimated", stream);
    else
        fputs_unlocked(sample->counted ? ",counted" : ",beside", stream);
    return true;
}

static bool put_named(FILE *stream, const char *name, const char *source, const char *basis)
{
    if (!put_text(stream, name))
        return false;
    fputs_unlocked(",,,,,,,,,,,,,,,,", stream);
    fputs_unlocked(source, stream);
    putc_unlocked(',', stream);
    fputs_unlocked(basis, stream);
    return true;
}

/* From the name to the basis. */
static bool put_middle(const wp_csv_table *table, const wp_traced *record)
{
    FILE *stream = table->stream;
    const char *openmp = wp_trace_role_name(WP_TRACE_OPENMP_PARALLEL);
    switch (record->kind) {
    case WP_TRACE_SAMPLE:
        return put_sample(stream, &record->sample);
    case WP_TRACE_ENTER:
    case WP_TRACE_LEAVE:
        return put_named(stream, record->scope.name, wp_trace_role_name(record->scope.role), "");
    case WP_TRACE_TEAM_BEGIN:
    case WP_TRACE_TEAM_END:
        return put_named(stream, WP_TRACE_TEAM_NAME, openmp, "");
    case WP_TRACE_WAIT:
        return put_named(stream, wp_wait_name(&record->wait), openmp, "");
    case WP_TRACE_STRETCH:
        return put_named(stream, "critical path", "",
                         table->path_is_estimated ? "estimated" : "sampled");
    default:
        return put_call(stream, &record->call);
    }
}

/* The last two fields, which are made once for each place. NULL for want of memory. */
static const char *place_fields(wp_csv_table *table, const wp_place_record *place)
{
    if (!place || place->line <= 0)
        return ",,\n";
    char *fields = wp_map_get(&table->places, (uintptr_t)place);
    if (fields)
        return fields;
    size_t size;
    FILE *memory = open_memstream(&fields, &size);
    if (!memory)
        return NULL;
    bool done = put_text(memory, place->file) && fprintf(memory, ",%" PRId64 "\n", place->line) > 0;
    if (fclose(memory) == 0 && done && wp_map_put(&table->places, (uintptr_t)place, fields))
        return fields;
    free(fields);
    return NULL;
}

bool wp_csv_add_row(wp_csv_table *table, const wp_traced *record)
{
    static const char *const kinds[] = {
        [WP_TRACE_CALL] = "call",        [WP_TRACE_SEND_STARTED] = "send",
        [WP_TRACE_ARRIVED] = "arrival",  [WP_TRACE_SAMPLE] = "sample",
        [WP_TRACE_ENTER] = "enter",      [WP_TRACE_LEAVE] = "leave",
        [WP_TRACE_TEAM_BEGIN] = "enter", [WP_TRACE_TEAM_END] = "leave",
        [WP_TRACE_WAIT] = "wait",        [WP_TRACE_STRETCH] = "path"};
    FILE *stream = table->stream;
    if (!table->has_heading)
        put_heading(stream);
    table->has_heading = true;
    if (record->kind >= WP_COUNT_OF(kinds) || !kinds[record->kind])
        return true;
    fputs_unlocked(kinds[record->kind], stream);
    const char *ending = place_fields(table, record->place);
    if (!ending || !put_text(stream, record->node_name))
        return false;
    put_thread_and_times(stream, record);
    if (!put_middle(table, record))
        return false;
    fputs_unlocked(ending, stream);
    return true;
}

void wp_csv_release(wp_csv_table *table)
{
    wp_map_clear(&table->places, free);
}

static bool visit(void *context, const wp_traced *record, wp_error *error)
{
    wp_csv_table *table = context;
    return (wp_csv_add_row(table, record) && !ferror_unlocked(table->stream)) ||
           wp_fail(error, "out of memory");
}

bool wp_export_csv(FILE *stream, wp_trace_reading *reading, wp_error *error)
{
    wp_csv_table table = {stream, reading->path_is_estimated};
    reading->visit = visit;
    reading->context = &table;
    bool done = wp_read_trace(reading, error);
    if (done && !table.has_heading)
        put_heading(stream);
    wp_csv_release(&table);
    return done;
}
