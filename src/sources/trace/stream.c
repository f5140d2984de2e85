#include "sources/trace/stream.h"

#include "base/pages.h"
#include "os/limits.h"
#include "os/signals.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

_Static_assert(offsetof(wp_trace_stream, records) ==
                   offsetof(wp_trace_stream, chunk) + sizeof(wp_trace_chunk),
               "a chunk and its records are written at once");

_Atomic uint32_t wp_trace_session;

static struct {
    pthread_mutex_t lock;
    _Atomic pid_t owner; /* 0 while off */
    wp_trace_file *file;
    int rank;
    wp_clock_map map;
    wp_list open;
    wp_trace_loss loss;
    _Atomic int64_t missed;
    _Atomic int64_t spare; /* how many more may open under `ulimit -v` */
} streams = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* The child of a job without MPI may yet start one with it. */
static void unlock_in_child(void)
{
    streams.lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}

static __attribute__((constructor)) void watch_forks(void)
{
    pthread_atfork(NULL, NULL, unlock_in_child);
}

/* Neither a cancellation nor a signal handler that exits may find the lock held by its thread. */
static void lock(wp_signal_block *before)
{
    wp_block_signals(before);
    pthread_mutex_lock(&streams.lock);
}

static void unlock(const wp_signal_block *before)
{
    pthread_mutex_unlock(&streams.lock);
    wp_restore_signals(before);
}

void wp_trace_streams_start(wp_trace_file *file, int failure, int rank, wp_clock_map map)
{
    enum { SHARE = 128, LEAST_STREAMS = 5 };
    size_t affordable = wp_address_room() / SHARE / sizeof(wp_trace_stream);
    atomic_store(&streams.spare, (int64_t)WP_MAX(affordable, LEAST_STREAMS));
    atomic_fetch_add(&wp_trace_session, 1);
    streams.file = file;
    streams.rank = rank;
    streams.map = map;
    streams.open = (wp_list){0};
    streams.loss = (wp_trace_loss){.cause = failure};
    atomic_store(&streams.missed, 0);
    atomic_store(&streams.owner, getpid());
}

bool wp_trace_streams_are_on(void)
{
    pid_t owner = atomic_load(&streams.owner);
    return owner && owner == getpid();
}

/* From here to save_open_records, all need the lock. */
static bool append(wp_trace_chunk *chunk)
{
    if (streams.loss.cause)
        return false;
    chunk->checksum = wp_trace_chunk_checksum(chunk);
    if (wp_trace_file_append(streams.file, chunk, sizeof *chunk + chunk->size))
        return true;
    streams.loss.cause = errno;
    return false;
}

/* The stream's thread may go on adding records behind those taken. */
static void save(wp_trace_stream *stream)
{
    wp_trace_chunk *chunk = &stream->chunk;
    chunk->size = atomic_load_explicit(&stream->size, memory_order_acquire);
    if (chunk->size == stream->saved_size || !atomic_load(&streams.owner))
        return;
    uint32_t count = WP_PEEK(stream->record_count);
    if (!append(chunk))
        streams.loss.records += count - stream->saved_count;
    stream->saved_count = count;
}

/* Later records refer to these, so they stay in the chunk that will be saved again. */
static void mark_as_saved(wp_trace_stream *stream)
{
    while (stream->saved_size < stream->chunk.size) {
        uint8_t *record = stream->records + stream->saved_size;
        record[0] |= wp_trace_is_definition(record[0]) ? 0 : WP_TRACE_REPEATED;
        stream->saved_size +=
            record[1] < 0x80 ? 2U + record[1] : 3U + (record[1] & 0x7fU) + (record[2] << 7U);
    }
}

/* After the stream's records: a call that is still open then is not among them. */
static void save_open_records(const wp_trace_stream *stream, wp_trace_finder *find)
{
    /* Not on the stack, of which a signal handler may have little. */
    static struct {
        wp_trace_chunk chunk;
        uint8_t records[WP_TRACE_ROOM_BYTES];
    } alone;
    alone.chunk = stream->chunk;
    alone.chunk.size = (uint32_t)find(stream, alone.records);
    if (alone.chunk.size)
        append(&alone.chunk);
}

void wp_trace_streams_save(wp_trace_finder *find)
{
    if (!wp_trace_streams_are_on())
        return;
    wp_signal_block before;
    lock(&before);
    for (wp_link *link = atomic_load(&streams.owner) ? streams.open.first : NULL; link;
         link = link->next) {
        wp_trace_stream *stream = WP_CONTAINER_OF(link, wp_trace_stream, link);
        save(stream);
        mark_as_saved(stream);
        save_open_records(stream, find);
    }
    unlock(&before);
}

wp_trace_loss wp_trace_streams_stop(void)
{
    wp_signal_block before;
    lock(&before);
    for (wp_link *link = streams.open.first; link; link = link->next)
        save(WP_CONTAINER_OF(link, wp_trace_stream, link));
    atomic_store(&streams.owner, 0);
    wp_trace_loss loss = streams.loss;
    unlock(&before);
    loss.records += atomic_load(&streams.missed);
    if (loss.records && !loss.cause)
        loss.cause = ENOMEM;
    return loss;
}

void wp_trace_streams_miss(void)
{
    atomic_fetch_add(&streams.missed, 1);
}

bool wp_trace_streams_have_room(void)
{
    return atomic_load(&streams.spare) > 0;
}

wp_trace_stream *wp_trace_stream_open(int32_t thread)
{
    if (!wp_trace_streams_have_room())
        return NULL;
    wp_signal_block before;
    lock(&before);
    /* Freeing so large a block would change when the program's own malloc maps memory. */
    wp_trace_stream *stream = wp_pages_take(sizeof *stream);
    if (stream) {
        atomic_fetch_sub(&streams.spare, 1);
        stream->session = wp_trace_session;
        stream->map = streams.map;
        stream->tid = gettid();
        stream->chunk_number = 1;
        stream->chunk =
            (wp_trace_chunk){WP_TRACE_CHUNK_MARK, .rank = streams.rank,
                             thread == WP_TRACE_OF_RANK ? WP_TRACE_STORED_OF_RANK : thread};
        wp_list_append(&streams.open, &stream->link);
    }
    unlock(&before);
    return stream;
}

static void empty(wp_trace_stream *stream)
{
    WP_POKE(stream->size, 0);
    WP_POKE(stream->record_count, 0);
    WP_POKE(stream->previous_ns, 0);
    stream->saved_size = stream->saved_count = 0;
    stream->chunk_number++;
}

/* In a forked child the lock may be held by a thread that is not there, so it is left alone. */
void wp_trace_stream_spill(wp_trace_stream *stream)
{
    if (!wp_trace_streams_are_on() || !wp_trace_stream_is_current(stream)) {
        empty(stream);
        return;
    }
    wp_signal_block before;
    lock(&before);
    save(stream);
    empty(stream);
    unlock(&before);
}

void wp_trace_stream_close(wp_trace_stream *stream)
{
    bool is_current = wp_trace_stream_is_current(stream);
    if (is_current && wp_trace_streams_are_on()) {
        wp_signal_block before;
        lock(&before);
        save(stream);
        /* Once they are off, other threads free their streams without leaving the list. */
        if (atomic_load(&streams.owner))
            wp_list_remove(&streams.open, &stream->link);
        unlock(&before);
    }
    wp_pages_give_back(stream, sizeof *stream);
    atomic_fetch_add(&streams.spare, is_current);
}

bool wp_trace_stream_renew(wp_trace_stream **stream, int32_t thread)
{
    wp_trace_stream *old = *stream;
    if (old && wp_trace_stream_is_current(old))
        return true;
    wp_trace_stream *next = wp_trace_stream_open(thread);
    if (!next)
        return false;
    if (old) {
        next->chunk_number += old->chunk_number;
        wp_trace_stream_close(old);
    }
    return (*stream = next);
}
