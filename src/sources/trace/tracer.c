#include "sources/trace/tracer.h"

#include "base/pages.h"
#include "base/scoped.h"
#include "ledger/recorder.h"
#include "sources/trace/scope.h"

#include <pthread.h>
#include <unistd.h>

WP_THREAD_LOCAL wp_tracer *wp_this_tracer;
static pthread_key_t exit_key;
static bool has_exit_key;
static _Atomic uint32_t thread_count;

static WP_THREAD_LOCAL struct {
    bool is_changing; /* its tracer, which a signal handler must then leave alone */
    bool has_ended;
    unsigned hidden_scopes;
} own;

/* libgomp starts new workers for each nested region. Each goes on where one that has ended was. */
static struct {
    pthread_mutex_t lock;
    wp_tracer *first;
} spare = {.lock = PTHREAD_MUTEX_INITIALIZER};

void wp_tracer_mark(wp_tracer *self, wp_trace_kind kind)
{
    wp_tracer_make_room(self);
    wp_trace_stream_end(self->stream, wp_trace_stream_begin(self->stream, kind, self->latest_ns));
}

static void close_tracer(wp_tracer *self)
{
    wp_tracer_mark(self, WP_TRACE_THREAD_END);
    wp_trace_stream_close(self->stream);
    WP_PAGED_RELEASE(self->parts);
    WP_PAGED_RELEASE(self->constructs);
    if (!self->is_worker)
        wp_pages_give_back(self, sizeof *self);
}

static void end_thread(void *argument)
{
    wp_tracer *self = argument;
    own.is_changing = true;
    atomic_signal_fence(memory_order_seq_cst);
    wp_this_tracer = NULL;
    bool is_traced = wp_trace_stream_is_current(self->stream) && wp_trace_streams_are_on();
    bool is_on = is_traced && atomic_load(&wp_recorder.recording);
    if (is_on && self->before_end)
        self->before_end(self);
    /* Once the job's clock has stopped, the last save ends a worker's wait. */
    if (is_traced && self->is_worker) {
        WP_POKE(self->stream->tid, 0);
        WP_HOLD(&spare.lock);
        self->next_spare = spare.first;
        spare.first = self;
    } else {
        if (is_on)
            wp_tracer_advance(self, wp_clock_now_ns(&wp_recorder.clock));
        close_tracer(self);
    }
    own.has_ended = true;
    atomic_signal_fence(memory_order_seq_cst);
    own.is_changing = false;
}

static wp_tracer *take_spare(void)
{
    WP_HOLD(&spare.lock);
    wp_tracer *self;
    while ((self = spare.first)) {
        spare.first = self->next_spare;
        if (wp_trace_stream_is_current(self->stream))
            break;
        close_tracer(self);
    }
    if (self)
        WP_POKE(self->stream->tid, gettid());
    return self;
}

/* Unless its next record tells since when the thread has been there. */
static void mark_start(wp_tracer *self, const wp_thread *slot)
{
    if (!slot || !atomic_load(&wp_recorder.recording))
        return;
    int64_t since_ns = slot->tenancy.worked_since_ns, began_ns = wp_recorder_began_ns();
    if (since_ns < 0 && wp_time_counts())
        return;
    if (since_ns < 0 || !began_ns)
        since_ns = wp_clock_now_ns(&wp_recorder.clock);
    self->resumed_ns = wp_tracer_advance(self, WP_MAX(since_ns, began_ns));
    wp_tracer_mark(self, WP_TRACE_THREAD_BEGIN);
}

static wp_tracer *open_tracer(void)
{
    /* A function's hook may get here from within malloc. */
    wp_tracer *self = wp_trace_streams_have_room() ? wp_pages_take(sizeof *self) : NULL;
    if (self && has_exit_key &&
        (self->stream =
             wp_trace_stream_open((int32_t)(thread_count++ % WP_TRACE_STORED_OF_RANK)))) {
        mark_start(self, own.has_ended ? NULL : wp_this_thread);
        return self;
    }
    wp_pages_give_back(self, sizeof *self);
    wp_trace_streams_miss();
    return NULL;
}

wp_tracer *wp_tracer_begin(bool is_worker)
{
    if (own.is_changing || (wp_this_tracer && wp_this_tracer->is_writing) ||
        !wp_trace_streams_are_on())
        return NULL;
    WP_KEEP_ERRNO;
    own.is_changing = true;
    atomic_signal_fence(memory_order_seq_cst);
    wp_tracer *earlier = wp_this_tracer;
    wp_this_tracer = NULL;
    if (earlier)
        close_tracer(earlier);
    wp_tracer *self = is_worker ? take_spare() : NULL;
    self = self ? self : open_tracer();
    if (has_exit_key)
        pthread_setspecific(exit_key, self);
    wp_this_tracer = self;
    atomic_signal_fence(memory_order_seq_cst);
    own.is_changing = false;
    return self;
}

static void forget_in_child(void)
{
    spare.lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    spare.first = NULL;
}

static __attribute__((constructor)) void watch_forks(void)
{
    pthread_atfork(NULL, NULL, forget_in_child);
}

void wp_tracers_start(void)
{
    has_exit_key = has_exit_key || pthread_key_create(&exit_key, end_thread) == 0;
    thread_count = 0;
    wp_tracer_begin(false);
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

/*
 * A callback or a signal handler runs in the time of a call or a wait, whose record comes at its
 * end. After the thread's end, nothing would close a new tracer.
 */
static bool is_hidden(void)
{
    const wp_tracer *self = wp_this_tracer;
    return wp_trace_is_in_call() || (self ? WP_PEEK(self->stream->waiting.since_clock_ns) &&
                                                wp_trace_stream_is_current(self->stream)
                                          : own.has_ended);
}

void wp_trace_enter(wp_trace_role role, const char *name, int64_t time_ns)
{
    if (own.hidden_scopes || is_hidden())
        own.hidden_scopes++;
    else
        put_scope(WP_TRACE_ENTER, role, name, time_ns);
}

void wp_trace_leave(wp_trace_role role, const char *name, int64_t time_ns)
{
    if (own.hidden_scopes)
        own.hidden_scopes--;
    else if (wp_this_tracer)
        put_scope(WP_TRACE_LEAVE, role, name, time_ns);
}
