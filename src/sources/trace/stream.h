/*
 * Buffers of a fixed size, each filled by one thread at a time, that spill into the node's file.
 * Adding a record takes no lock. Once a write has failed the process writes no more, so that its
 * trace has an early end and no holes.
 */
#pragma once

#include "base/list.h"
#include "format/trace/file.h"
#include "format/trace/values.h"
#include "sources/trace/clock_sync.h"

enum {
    WP_TRACE_BUFFER_BYTES = 256 << 10,
    /* What one record and the definition that it needs may take. */
    WP_TRACE_ROOM_BYTES = 4 << 10
};

/* A kill costs a thread that is still at work no more than this. */
#define WP_TRACE_OLDEST_NS (30 * WP_NS_PER_S)

/* The OpenMP wait that a stream's thread is in. Its times are as wp_now_ns, but for the first. */
typedef struct {
    _Atomic int64_t since_clock_ns; /* 0 outside a wait, and while the rest is being written */
    _Atomic int64_t since_ns;
    _Atomic int construct;
    _Atomic uint64_t place;
    /* Only of a worker: when its last region ended, and when its present one began. */
    _Atomic(const _Atomic int64_t *) team_ended_ns;
    _Atomic int64_t team_began_ns;
    atomic_bool team_is_traced;
} wp_trace_waiting;

typedef struct {
    wp_link link;
    uint32_t session;
    wp_clock_map map;
    uint64_t chunk_number; /* from 1; what a chunk has defined is void in the next */
    _Atomic pid_t tid;     /* of the thread that fills it */
    int64_t chunk_began_ns;
    _Atomic int64_t previous_ns;
    wp_trace_waiting waiting;
    uint32_t saved_size, saved_count; /* the part that is in the file already */
    _Atomic uint32_t size, record_count;
    wp_trace_chunk chunk;
    uint8_t records[WP_TRACE_BUFFER_BYTES];
} wp_trace_stream;

typedef struct {
    int64_t records;
    int64_t cause; /* an errno value, or 0 if all is well */
} wp_trace_loss;

/* `failure` is the errno value with which `file` could not be opened, or 0. */
void wp_trace_streams_start(wp_trace_file *file, int failure, int rank, wp_clock_map map);

/* Between start and stop, and never in a forked child. */
bool wp_trace_streams_are_on(void);

/* Counts the starts: a job without MPI gives way to one with it. */
extern _Atomic uint32_t wp_trace_session;

/* A stream of an earlier start is good only for closing. */
WP_INLINE bool wp_trace_stream_is_current(const wp_trace_stream *stream)
{
    return stream->session == WP_PEEK(wp_trace_session);
}

/* Writes what a stream's thread is in to `records`, of WP_TRACE_ROOM_BYTES, and gives their size.
 */
typedef size_t wp_trace_finder(const wp_trace_stream *stream, uint8_t *records);

/*
 * Saves what every stream holds, and then what its thread is in. The streams go on. Safe in a
 * signal handler, since no thread takes their lock with signals open.
 */
void wp_trace_streams_save(wp_trace_finder *find);

/* Saves what every stream holds, whatever its thread is doing. Later records are ignored. */
wp_trace_loss wp_trace_streams_stop(void);

/* Counts a record that there was no memory for. */
void wp_trace_streams_miss(void);

/* Whether `ulimit -v` allows one more stream. */
bool wp_trace_streams_have_room(void);

/* These three preserve errno. Opening gives NULL for want of memory. */
wp_trace_stream *wp_trace_stream_open(int32_t thread);
WP_COLD void wp_trace_stream_spill(wp_trace_stream *stream);
void wp_trace_stream_close(wp_trace_stream *stream);

/* Opens one unless `*stream` is current. Its chunks' numbers go on. False for want of memory. */
bool wp_trace_stream_renew(wp_trace_stream **stream, int32_t thread);

/* Leaves WP_TRACE_ROOM_BYTES free, in a new chunk if need be. Times are on the node's clock. */
WP_INLINE void wp_trace_stream_make_room(wp_trace_stream *stream, int64_t time_ns)
{
    uint32_t size = WP_PEEK(stream->size);
    if (WP_LIKELY(size && size <= WP_TRACE_BUFFER_BYTES - WP_TRACE_ROOM_BYTES &&
                  time_ns - stream->chunk_began_ns < WP_TRACE_OLDEST_NS))
        return;
    if (size)
        wp_trace_stream_spill(stream);
    stream->chunk_began_ns = time_ns;
}

/* Begins a record, `step_ns` after the one before it, and returns the place for its fields. */
WP_INLINE uint8_t *wp_trace_record_begin(uint8_t *record, int kind, int64_t step_ns)
{
    record[0] = (uint8_t)kind;
    return wp_trace_put_signed(record + 2, step_ns);
}

/* Fills in its length, and returns its true end. */
WP_INLINE uint8_t *wp_trace_record_end(uint8_t *record, uint8_t *end)
{
    size_t length = (size_t)(end - record) - 2;
    if (WP_UNLIKELY(length >= 0x80)) {
        memmove(record + 3, record + 2, length);
        end++;
    }
    wp_trace_put(record + 1, length);
    return end;
}

WP_INLINE uint8_t *wp_trace_stream_begin(wp_trace_stream *stream, wp_trace_kind kind,
                                         int64_t time_ns)
{
    int64_t step_ns = (int64_t)((uint64_t)time_ns - (uint64_t)WP_PEEK(stream->previous_ns));
    WP_POKE(stream->previous_ns, time_ns);
    return wp_trace_record_begin(stream->records + WP_PEEK(stream->size), kind, step_ns);
}

WP_INLINE void wp_trace_stream_end(wp_trace_stream *stream, uint8_t *end)
{
    uint8_t *record = stream->records + WP_PEEK(stream->size);
    end = wp_trace_record_end(record, end);
    WP_BUMP(stream->record_count, !wp_trace_is_definition(record[0]));
    atomic_store_explicit(&stream->size, (uint32_t)(end - stream->records), memory_order_release);
}
