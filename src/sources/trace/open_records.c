#include "sources/trace/open_records.h"

#include "ledger/recorder.h"
#include "sources/trace/definitions.h"
#include "sources/trace/rank.h"
#include "sources/trace/waits.h"

/* As the chunk's place 1. Gives the end of the records, which is `record` for an unknown place. */
static uint8_t *define_place(uint8_t *record, uint64_t place)
{
    if (!(place >> 32))
        return record;
    uint8_t *cursor = wp_trace_record_begin(record, WP_TRACE_MODULE, 0);
    record = wp_trace_record_end(record, wp_trace_put_module(cursor, place));
    cursor = wp_trace_put(wp_trace_record_begin(record, WP_TRACE_PLACE, 0), 0);
    return wp_trace_record_end(record, wp_trace_put(cursor, (uint32_t)place));
}

size_t wp_trace_find_wait(const wp_trace_stream *stream, uint8_t *records)
{
    int64_t now_ns = wp_now_ns();
    int64_t clock_ns = wp_time_counts() ? wp_clock_ns_of(now_ns) : wp_trace_last_marker_ns();
    wp_trace_wait wait;
    if (!wp_trace_wait_read(stream, now_ns, clock_ns, &wait))
        return 0;
    wait.flags |= WP_TRACE_STILL_WAITS;
    uint8_t *record = define_place(records, wait.place);
    bool has_place = record > records;
    uint8_t *cursor = wp_trace_record_begin(record, WP_TRACE_SCOPE_NAME, 0);
    record = wp_trace_record_end(record, wp_trace_put_scope(cursor, wait.role, wait.name));
    cursor = wp_trace_record_begin(record, WP_TRACE_WAIT, wait.end_ns);
    return (size_t)(wp_trace_record_end(record, wp_trace_put_wait(cursor, &wait, 0, has_place)) -
                    records);
}

static size_t put_call(const wp_trace_stream *stream, const wp_stand_view *stand, uint8_t *records)
{
    int64_t now_ns = wp_clock_now_ns(&wp_recorder.clock);
    /* A callback inside the call may have left records, and time must not go back. */
    int64_t begin_ns = WP_MAX(wp_clock_map_apply(&stream->map, now_ns - stand->inside_ns),
                              WP_PEEK(stream->previous_ns));
    int64_t end_ns = WP_MAX(wp_clock_map_apply(&stream->map, now_ns), begin_ns);
    uint8_t *record =
        define_place(records, (uint64_t)stand->module << 32 | (uint32_t)stand->address);
    uint8_t *cursor = wp_trace_record_begin(record, WP_TRACE_OPEN_CALL, end_ns);
    cursor = wp_trace_put(cursor, (uint64_t)(end_ns - begin_ns));
    cursor = wp_trace_put_text(cursor, wp_calls[stand->kind].name, WP_TRACE_TEXT_LIMIT);
    return (size_t)(wp_trace_record_end(record, wp_trace_put(cursor, record > records)) - records);
}

/* It tells a reader up to when the rank's threads are known. */
static size_t repeat_marker(const wp_trace_stream *stream, uint8_t *records)
{
    int64_t now_ns = wp_clock_map_apply(&stream->map, wp_clock_now_ns(&wp_recorder.clock));
    uint8_t *cursor = wp_trace_record_begin(records, WP_TRACE_MARKER, now_ns);
    return (size_t)(wp_trace_record_end(records, wp_trace_put(cursor, true)) - records);
}

size_t wp_trace_find_call_or_wait(const wp_trace_stream *stream, uint8_t *records)
{
    if (stream->chunk.thread == WP_TRACE_STORED_OF_RANK)
        return wp_time_counts() ? repeat_marker(stream, records) : 0;
    if (stream->chunk.thread == WP_TRACE_OF_METRICS)
        return 0;
    wp_segment *segment = wp_recorder.segment;
    WP_EACH_THREAD (thread, segment) {
        wp_stand_view stand;
        if (WP_PEEK(thread->tid) == stream->tid &&
            wp_stand_read(segment, thread, wp_now_ns(), &stand) && stand.is_counted)
            return put_call(stream, &stand, records);
    }
    return wp_trace_find_wait(stream, records);
}
