#include "sources/trace/stretches.h"

#include "ledger/recorder.h"
#include "ledger/ticks.h"
#include "sources/trace/rank.h"
#include "sources/trace/tracer.h"

void wp_trace_stretch(wp_thread *slot, uint64_t reference, int64_t now_ns)
{
    WP_THIS_TRACER(self);
    wp_trace_stream *stream = self->stream;
    int64_t marker_ns = wp_trace_last_marker_ns();
    bool counts = wp_time_counts();
    int64_t clock_ns = counts ? wp_clock_ns_of(now_ns) : marker_ns;
    /* A thread may have worked before its first record, but not before its time counted. */
    int64_t first_ns = WP_MAX(clock_ns - wp_thread_useful_ns(slot, now_ns), counts ? marker_ns : 0);
    int64_t begin_ns = WP_MAX(self->resumed_ns, wp_clock_map_apply(&stream->map, first_ns));
    int64_t end_ns = wp_clock_map_apply(&stream->map, clock_ns);
    if (end_ns <= begin_ns)
        return;
    self->resumed_ns = end_ns;
    self->latest_ns = WP_MAX(self->latest_ns, begin_ns);
    wp_tracer_make_room(self);
    uint8_t *cursor = wp_trace_stream_begin(stream, WP_TRACE_STRETCH, self->latest_ns);
    cursor = wp_trace_put_signed(cursor, begin_ns - self->latest_ns);
    cursor = wp_trace_put(cursor, (uint64_t)(end_ns - begin_ns));
    wp_trace_stream_end(stream, wp_trace_put(cursor, reference));
}

void wp_trace_open_stretch(void)
{
    wp_thread *slot = wp_this_thread;
    const wp_tick_log *log = wp_this_tick_watch.log;
    if (slot && log && !slot->waits_in)
        wp_trace_stretch(slot, log->owner + WP_PEEK(log->open), wp_now_ns());
}
