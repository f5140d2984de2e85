#include "sources/trace/tracer.h"

#include "base/pages.h"
#include "base/scoped.h"
#include "sources/trace/scope.h"

#include <pthread.h>

WP_THREAD_LOCAL wp_tracer *wp_this_tracer;
static pthread_key_t exit_key;
static bool has_exit_key;
static _Atomic uint32_t thread_count;

void wp_tracer_mark(wp_tracer *self, wp_trace_kind kind)
{
    wp_tracer_make_room(self);
    wp_trace_stream_end(self->stream, wp_trace_stream_begin(self->stream, kind, self->latest_ns));
}

static void end_thread(void *argument)
{
    wp_tracer *self = argument;
    self->is_writing = true;
    if (self->before_end && wp_trace_stream_is_current(self->stream) && wp_trace_streams_are_on())
        self->before_end(self);
    wp_tracer_mark(self, WP_TRACE_THREAD_END);
    wp_trace_stream_close(self->stream);
    WP_PAGED_RELEASE(self->parts);
    WP_PAGED_RELEASE(self->constructs);
    wp_this_tracer = NULL;
    atomic_signal_fence(memory_order_seq_cst);
    wp_pages_give_back(self, sizeof *self);
}

wp_tracer *wp_tracer_begin(void)
{
    if ((wp_this_tracer && wp_this_tracer->is_writing) || !wp_trace_streams_are_on())
        return NULL;
    WP_KEEP_ERRNO;
    if (wp_this_tracer) {
        pthread_setspecific(exit_key, NULL);
        end_thread(wp_this_tracer);
    }
    /* A function's hook may get here from within malloc. */
    wp_tracer *self = wp_trace_streams_have_room() ? wp_pages_take(sizeof *self) : NULL;
    if (self && has_exit_key &&
        (self->stream =
             wp_trace_stream_open((int32_t)(thread_count++ % WP_TRACE_STORED_OF_RANK)))) {
        pthread_setspecific(exit_key, self);
        wp_this_tracer = self;
    } else {
        wp_pages_give_back(self, sizeof *self);
        wp_trace_streams_miss();
    }
    return wp_this_tracer;
}

void wp_tracers_start(void)
{
    has_exit_key = has_exit_key || pthread_key_create(&exit_key, end_thread) == 0;
    thread_count = 0;
    wp_tracer_begin();
}

void wp_tracer_put_scope(wp_tracer *self, wp_trace_kind kind, wp_trace_role role, const char *name,
                         uint64_t place)
{
    wp_tracer_make_room(self);
    uint32_t scope = wp_scope_number(&self->chunk.known, self->stream, role, name);
    uint32_t number = wp_place_number(&self->chunk.known, self->stream, place);
    uint8_t *cursor =
        wp_trace_put(wp_trace_stream_begin(self->stream, kind, self->latest_ns), scope);
    wp_trace_stream_end(self->stream, number ? wp_trace_put(cursor, number) : cursor);
}

static void put_scope(wp_trace_kind kind, wp_trace_role role, const char *name, int64_t time_ns)
{
    WP_THIS_TRACER(self);
    wp_tracer_advance(self, time_ns);
    wp_tracer_put_scope(self, kind, role, name, 0);
}

void wp_trace_enter(wp_trace_role role, const char *name, int64_t time_ns)
{
    put_scope(WP_TRACE_ENTER, role, name, time_ns);
}

void wp_trace_leave(wp_trace_role role, const char *name, int64_t time_ns)
{
    put_scope(WP_TRACE_LEAVE, role, name, time_ns);
}
