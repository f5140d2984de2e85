/* What a thread keeps for its part of the trace: a stream of its own, which ends with the thread.
 */
#pragma once

#include "base/array.h"
#include "job/mpi_events.h"
#include "ledger/recorder.h"
#include "sources/trace/definitions.h"

/* An arrival or a step of a request, of the thread's next call. */
typedef struct {
    wp_trace_kind kind;
    wp_request_event of;
} wp_call_part;

/* A team or a task that the thread is in. */
typedef struct {
    const void *identity;
    bool is_team, is_worker, is_traced;
} wp_open_construct;

typedef struct wp_tracer {
    wp_trace_stream *stream;
    int64_t latest_ns;
    int64_t resumed_ns; /* the end of its last call, wait or stretch */
    bool is_writing, missed_messages;
    bool is_worker; /* another worker may take it over when its thread has ended */
    struct wp_tracer *next_spare;
    _Atomic int64_t
        team_ended_ns; /* a leader writes it at any time, so no worker's is ever freed */
    WP_ARRAY(wp_call_part) parts;
    WP_ARRAY(wp_open_construct) constructs;
    void (*before_end)(struct wp_tracer *self); /* may be NULL */
    /* What the records of the present chunk can refer to. */
    struct {
        uint64_t number, comm, receive, request;
        int32_t comm_size;
        uint16_t name_count;
        uint16_t names[WP_CALL_COUNT]; /* from 1 */
        wp_definitions known;
    } chunk;
} wp_tracer;

/* Once the streams are on. The calling thread becomes thread 0. */
void wp_tracers_start(void);

extern WP_THREAD_LOCAL wp_tracer *wp_this_tracer;
WP_COLD wp_tracer *wp_tracer_begin(bool is_worker);

/*
 * The calling thread's, until wp_tracer_release. NULL without a trace or without memory, and in a
 * signal handler that has interrupted the thread's own writing.
 */
WP_INLINE wp_tracer *wp_tracer_take(void)
{
    wp_tracer *self = wp_this_tracer;
    if (WP_UNLIKELY(!self || self->is_writing || !wp_trace_stream_is_current(self->stream)) &&
        !(self = wp_tracer_begin(false)))
        return NULL;
    self->is_writing = true;
    atomic_signal_fence(memory_order_seq_cst);
    return self;
}

WP_INLINE void wp_tracer_release(wp_tracer **held)
{
    atomic_signal_fence(memory_order_seq_cst);
    if (*held)
        (*held)->is_writing = false;
}

/* Declares `self` for the rest of the function, and leaves that if there is none. */
#define WP_THIS_TRACER(self)                                                                       \
    __attribute__((cleanup(wp_tracer_release))) wp_tracer *(self) = wp_tracer_take();              \
    if (WP_UNLIKELY(!(self)))                                                                      \
    return

/* What a callback does inside an MPI call is that call's time, and is not traced. */
WP_INLINE bool wp_trace_is_in_call(void)
{
    return wp_this_thread && wp_this_thread->open_frame;
}

/* Before each record and its definitions. */
WP_INLINE void wp_tracer_make_room(wp_tracer *self)
{
    wp_trace_stream_make_room(self->stream, self->latest_ns);
    if (WP_UNLIKELY(self->chunk.number != self->stream->chunk_number)) {
        memset(&self->chunk, 0, sizeof self->chunk);
        self->chunk.number = self->stream->chunk_number;
    }
}

/* Takes a wp_clock_now_ns to the node's clock, where the thread's time never goes back. */
WP_INLINE int64_t wp_tracer_advance(wp_tracer *self, int64_t own_ns)
{
    int64_t time_ns = wp_clock_map_apply(&self->stream->map, own_ns);
    return self->latest_ns = WP_MAX(time_ns, self->latest_ns);
}

/* A record without fields, at the thread's latest time. */
void wp_tracer_mark(wp_tracer *self, wp_trace_kind kind);

/* An ENTER or a LEAVE, at the thread's latest time. `place` may be 0. */
void wp_tracer_put_scope(wp_tracer *self, wp_trace_kind kind, wp_trace_role role, const char *name,
                         uint64_t place);
