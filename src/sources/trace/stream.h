/*
 * Buffers of a fixed size, each filled by one thread at a time, that spill into the node's file.
 * Adding a record takes no lock. Once a write has failed the process writes no more, so that its
 * trace has an early end and no holes.
 */
#pragma once

#include "base/list.h"
#include "format/trace/file.h"
#include "sources/trace/clock_sync.h"

enum {
    WP_TRACE_BUFFER_BYTES = 256 << 10,
    /* What one record and the definition that it needs may take. */
    WP_TRACE_ROOM_BYTES = 4 << 10
};

/* A kill costs a thread that is still at work no more than this. */
#define WP_TRACE_OLDEST_NS (30 * WP_NS_PER_S)

typedef struct {
    wp_link link;
    wp_clock_map map;
    uint64_t chunk_number; /* from 1; what a chunk has defined is void in the next */
    pid_t tid;             /* of the thread that opened it */
    int64_t chunk_began_ns;
    _Atomic int64_t previous_ns;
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

/* Its times are wp_clock_now_ns(&wp_recorder.clock). */
typedef struct {
    const char *name;
    int64_t begin_ns, now_ns;
} wp_trace_open_call;

typedef bool wp_trace_call_finder(pid_t tid, wp_trace_open_call *call);

/*
 * Saves what every stream holds, and then the call that its thread is in. The streams go on. Safe
 * in a signal handler, since no thread takes their lock with signals open.
 */
void wp_trace_streams_save(wp_trace_call_finder *find_call);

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

/* Begins a record, and returns the place for its fields. */
WP_INLINE uint8_t *wp_trace_stream_begin(wp_trace_stream *stream, wp_trace_kind kind,
                                         int64_t time_ns)
{
    uint8_t *record = stream->records + WP_PEEK(stream->size);
    record[0] = (uint8_t)kind;
    int64_t step_ns = (int64_t)((uint64_t)time_ns - (uint64_t)WP_PEEK(stream->previous_ns));
    WP_POKE(stream->previous_ns, time_ns);
    return wp_trace_put_signed(record + 2, step_ns);
}

WP_INLINE void wp_trace_stream_end(wp_trace_stream *stream, uint8_t *end)
{
    uint8_t *record = stream->records + WP_PEEK(stream->size);
    size_t length = (size_t)(end - record) - 2;
    if (WP_UNLIKELY(length >= 0x80)) {
        memmove(record + 3, record + 2, length);
        end++;
    }
    wp_trace_put(record + 1, length);
    WP_BUMP(stream->record_count, !wp_trace_is_definition(record[0]));
    atomic_store_explicit(&stream->size, (uint32_t)(end - stream->records), memory_order_release);
}
