#include "sources/trace/rank.h"

#include "base/scoped.h"
#include "ledger/recorder.h"
#include "sources/trace/definitions.h"

#include <pthread.h>

static struct {
    pthread_mutex_t lock;
    wp_trace_stream *stream;
    int64_t latest_ns;
    _Atomic int64_t marker_ns;
    uint64_t chunk_number;
    wp_definitions known;
} rank = {.lock = PTHREAD_MUTEX_INITIALIZER};
static WP_THREAD_LOCAL volatile bool has_lock;

/* The child of a job without MPI may yet start one with it. */
static void unlock_in_child(void)
{
    rank.lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}

static __attribute__((constructor)) void watch_forks(void)
{
    pthread_atfork(NULL, NULL, unlock_in_child);
}

static bool make_room(int64_t clock_ns)
{
    if (!wp_trace_stream_renew(&rank.stream, WP_TRACE_OF_RANK)) {
        wp_trace_streams_miss();
        return false;
    }
    rank.latest_ns = WP_MAX(rank.latest_ns, wp_clock_map_apply(&rank.stream->map, clock_ns));
    wp_trace_stream_make_room(rank.stream, rank.latest_ns);
    if (rank.chunk_number != rank.stream->chunk_number)
        memset(&rank.known, 0, sizeof rank.known);
    rank.chunk_number = rank.stream->chunk_number;
    return true;
}

void wp_trace_marker(bool on, int64_t clock_ns)
{
    if (!wp_trace_streams_are_on())
        return;
    WP_HOLD_UNLESS_INSIDE(&rank.lock, has_lock);
    rank.marker_ns = clock_ns;
    if (!make_room(clock_ns))
        return;
    uint8_t *cursor = wp_trace_stream_begin(rank.stream, WP_TRACE_MARKER, rank.latest_ns);
    wp_trace_stream_end(rank.stream, wp_trace_put(cursor, on));
}

void wp_trace_region(const char *name, bool begins)
{
    if (!wp_trace_streams_are_on())
        return;
    WP_HOLD_UNLESS_INSIDE(&rank.lock, has_lock);
    if (!make_room(wp_clock_now_ns(&wp_recorder.clock)))
        return;
    uint32_t scope = wp_scope_number(&rank.known, rank.stream, WP_TRACE_REGION, name);
    uint8_t *cursor = wp_trace_stream_begin(rank.stream, begins ? WP_TRACE_ENTER : WP_TRACE_LEAVE,
                                            rank.latest_ns);
    wp_trace_stream_end(rank.stream, wp_trace_put(cursor, scope));
}

int64_t wp_trace_last_marker_ns(void)
{
    return rank.marker_ns;
}
