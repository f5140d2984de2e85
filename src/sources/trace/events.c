#include "sources/trace/events.h"

#include "base/pages.h"
#include "base/scoped.h"
#include "sources/trace/scope.h"
#include "sources/trace/stream.h"

#include <errno.h>
#include <pthread.h>

typedef struct {
    wp_trace_kind kind;
    wp_event_peer peer;
    uint64_t comm, receive;
} part;

/* A scope that has lost its place to another is defined again. */
enum { SCOPE_PLACE_BITS = 8 };

typedef struct {
    const char *name;
    uint32_t role, number;
} known_scope;

typedef struct {
    wp_trace_stream *stream;
    int64_t latest_ns;
    bool missed_messages;
    WP_ARRAY(part) parts;
    /* What the records of the present chunk can refer to. */
    struct {
        uint64_t number, comm, receive;
        int32_t comm_size;
        uint16_t name_count;
        uint16_t names[WP_CALL_COUNT]; /* from 1 */
        uint32_t scope_count;
        known_scope scopes[1 << SCOPE_PLACE_BITS];
    } chunk;
} tracer;

static WP_THREAD_LOCAL tracer *this_tracer;
static pthread_key_t exit_key;
static bool has_exit_key;
static _Atomic uint32_t thread_count;

static const wp_event_peer nobody = {WP_NONE, WP_NONE, WP_NONE, 0};

WP_INLINE void make_room(tracer *self)
{
    wp_trace_stream_make_room(self->stream, self->latest_ns);
    if (WP_UNLIKELY(self->chunk.number != self->stream->chunk_number)) {
        memset(&self->chunk, 0, sizeof self->chunk);
        self->chunk.number = self->stream->chunk_number;
    }
}

static void put_mark(tracer *self, wp_trace_kind kind)
{
    make_room(self);
    wp_trace_stream_end(self->stream, wp_trace_stream_begin(self->stream, kind, self->latest_ns));
}

WP_INLINE int64_t advance(tracer *self, int64_t own_ns)
{
    int64_t time_ns = wp_clock_map_apply(&self->stream->map, own_ns);
    return self->latest_ns = WP_MAX(time_ns, self->latest_ns);
}

static void end_thread(void *argument)
{
    tracer *self = argument;
    put_mark(self, WP_TRACE_THREAD_END);
    wp_trace_stream_close(self->stream);
    WP_PAGED_RELEASE(self->parts);
    wp_pages_give_back(self, sizeof *self);
    this_tracer = NULL;
}

static WP_COLD tracer *begin_thread(void)
{
    if (!wp_trace_streams_are_on())
        return NULL;
    WP_KEEP_ERRNO;
    /* A function's hook may get here from within malloc. */
    tracer *self = wp_trace_streams_have_room() ? wp_pages_take(sizeof *self) : NULL;
    if (self && has_exit_key &&
        (self->stream = wp_trace_stream_open((int32_t)(thread_count++ & INT32_MAX)))) {
        pthread_setspecific(exit_key, self);
        this_tracer = self;
    } else {
        wp_pages_give_back(self, sizeof *self);
        wp_trace_streams_miss();
    }
    return this_tracer;
}

WP_INLINE tracer *find_tracer(void)
{
    return WP_LIKELY(this_tracer) ? this_tracer : begin_thread();
}

void wp_trace_events_start(void)
{
    has_exit_key = has_exit_key || pthread_key_create(&exit_key, end_thread) == 0;
    thread_count = 0;
    begin_thread();
}

static WP_COLD void define_name(tracer *self, wp_call_id call)
{
    uint8_t *cursor = wp_trace_stream_begin(self->stream, WP_TRACE_CALL_NAME, self->latest_ns);
    cursor = wp_trace_put_text(cursor, wp_calls[call].name, WP_TRACE_TEXT_LIMIT);
    bool collective = wp_calls[call].traits & WP_TRAIT_COLLECTIVE;
    wp_trace_stream_end(self->stream, wp_trace_put(cursor, collective ? WP_TRACE_COLLECTIVE : 0));
    self->chunk.names[call] = ++self->chunk.name_count;
}

WP_INLINE bool is_somebody(const wp_event_peer *peer)
{
    return (peer->rank & peer->world_rank & peer->tag) != WP_NONE || peer->bytes;
}

WP_INLINE uint8_t *put_peer(uint8_t *cursor, const wp_event_peer *peer)
{
    cursor = wp_trace_put_signed(cursor, peer->rank);
    cursor = wp_trace_put_signed(cursor, (int64_t)peer->world_rank - peer->rank);
    cursor = wp_trace_put_signed(cursor, peer->tag);
    return wp_trace_put(cursor, peer->bytes);
}

WP_INLINE uint64_t bytes_of_peers(const wp_event *event)
{
    return event->to.bytes ? event->to.bytes : event->from.bytes;
}

WP_INLINE unsigned fields_of(const tracer *self, const wp_event *event, size_t part_count)
{
    bool has_comm = event->comm || event->comm_size;
    bool same_comm = event->comm == self->chunk.comm && event->comm_size == self->chunk.comm_size;
    return (has_comm ? WP_TRACE_HAS_COMM : 0) | (is_somebody(&event->to) ? WP_TRACE_HAS_TO : 0) |
           (is_somebody(&event->from) ? WP_TRACE_HAS_FROM : 0) |
           (event->bytes != bytes_of_peers(event) ? WP_TRACE_HAS_BYTES : 0) |
           (event->receive ? WP_TRACE_HAS_RECEIVE : 0) | (part_count ? WP_TRACE_HAS_PARTS : 0) |
           (event->root != WP_NONE ? WP_TRACE_HAS_ROOT : 0) |
           (has_comm && !same_comm ? WP_TRACE_HAS_NEW_COMM : 0) |
           (event->file_offset != WP_NONE ? WP_TRACE_HAS_OFFSET : 0) |
           (event->error ? WP_TRACE_HAS_ERROR : 0);
}

/* The call ends at self->latest_ns. */
static void put_call(tracer *self, wp_trace_kind kind, const wp_event *event, int64_t duration_ns,
                     size_t part_count)
{
    make_room(self);
    if (!self->chunk.names[event->call])
        define_name(self, event->call);
    unsigned fields = fields_of(self, event, part_count);
    uint8_t *cursor = wp_trace_stream_begin(self->stream, kind, self->latest_ns);
    cursor = wp_trace_put(cursor, (uint64_t)duration_ns);
    cursor = wp_trace_put(cursor, self->chunk.names[event->call] - 1U);
    cursor = wp_trace_put(cursor, fields);
    if (fields & WP_TRACE_HAS_TO)
        cursor = put_peer(cursor, &event->to);
    if (fields & WP_TRACE_HAS_FROM)
        cursor = put_peer(cursor, &event->from);
    if (fields & WP_TRACE_HAS_BYTES)
        cursor = wp_trace_put(cursor, event->bytes);
    if (fields & WP_TRACE_HAS_RECEIVE) {
        cursor = wp_trace_put_signed(cursor, (int64_t)(event->receive - self->chunk.receive));
        self->chunk.receive = event->receive;
    }
    if (fields & WP_TRACE_HAS_PARTS)
        cursor = wp_trace_put(cursor, part_count);
    if (fields & WP_TRACE_HAS_ROOT)
        cursor = wp_trace_put_signed(cursor, event->root);
    if (fields & WP_TRACE_HAS_NEW_COMM) {
        cursor = wp_trace_put(cursor, self->chunk.comm = event->comm);
        cursor = wp_trace_put_signed(cursor, self->chunk.comm_size = event->comm_size);
    }
    if (fields & WP_TRACE_HAS_OFFSET)
        cursor = wp_trace_put_signed(cursor, event->file_offset);
    if (fields & WP_TRACE_HAS_ERROR)
        cursor = wp_trace_put_signed(cursor, event->error);
    wp_trace_stream_end(self->stream, cursor);
}

static void put_part(tracer *self, const part *message, wp_call_id call, int64_t duration_ns)
{
    bool sent = message->kind == WP_TRACE_SEND_STARTED;
    wp_event event = {
        .call = call,
        .bytes = message->peer.bytes,
        .to = sent ? message->peer : nobody,
        .from = sent ? nobody : message->peer,
        .root = WP_NONE,
        .comm = message->comm,
        /* A part has no size to give, so it need not name the same communicator again. */
        .comm_size = message->comm && message->comm == self->chunk.comm ? self->chunk.comm_size : 0,
        .file_offset = WP_NONE,
        .receive = message->receive};
    put_call(self, message->kind, &event, duration_ns, 0);
}

/* From here on, a reader cannot pair this rank's messages by counting them. */
static void skip_call(const wp_event *event)
{
    bool has_message = event->to.tag != WP_NONE || event->from.tag != WP_NONE;
    tracer *self = has_message ? find_tracer() : this_tracer;
    if (!self)
        return;
    if ((has_message || self->parts.count) && !self->missed_messages) {
        self->missed_messages = true;
        advance(self, event->begin_ns);
        put_mark(self, WP_TRACE_MESSAGES_MISSED);
    }
    self->parts.count = 0;
}

void wp_trace_call(const wp_event *event, bool paused)
{
    if (paused) {
        skip_call(event);
        return;
    }
    tracer *self = find_tracer();
    if (!self)
        return;
    size_t part_count = self->parts.count;
    self->parts.count = 0;
    /* A call made from a callback inside this one is already there, and time must not go back. */
    int64_t begin_ns = advance(self, event->begin_ns - event->polled_ns);
    advance(self, event->end_ns);
    put_call(self, WP_TRACE_CALL, event, self->latest_ns - begin_ns, part_count);
    for (size_t i = 0; i < part_count; i++)
        put_part(self, &self->parts.items[i], event->call, self->latest_ns - begin_ns);
}

static void add_part(part message)
{
    tracer *self = find_tracer();
    if (!self)
        return;
    int saved_errno = errno;
    part *place = WP_PAGED_ADD(self->parts);
    errno = saved_errno;
    if (place)
        *place = message;
    else
        wp_trace_streams_miss();
}

void wp_trace_send_started(const wp_event_peer *to, uint64_t comm)
{
    add_part((part){WP_TRACE_SEND_STARTED, *to, comm, 0});
}

void wp_trace_arrived(const wp_arrival *arrival)
{
    add_part((part){WP_TRACE_ARRIVED, arrival->from, arrival->comm, arrival->receive});
}

/* Most communicators are a few runs of evenly spaced ranks, however large they are. */
void wp_trace_members(const wp_membership *membership)
{
    tracer *self = find_tracer();
    int64_t total = (int64_t)membership->size + membership->remote_size;
    for (int64_t position = 0, count; self && position < total; position += count) {
        const int32_t *run = membership->members + position;
        int64_t stride = position + 1 < total ? (int64_t)run[1] - run[0] : 0;
        for (count = 1; position + count < total && run[count] == run[0] + count * stride;)
            count++;
        int64_t fields[] = {membership->rank,
                            membership->size,
                            membership->remote_size,
                            position,
                            count,
                            run[0],
                            stride};
        make_room(self);
        uint8_t *cursor = wp_trace_stream_begin(self->stream, WP_TRACE_MEMBERS, self->latest_ns);
        cursor = wp_trace_put(cursor, membership->comm);
        for (size_t i = 0; i < WP_COUNT_OF(fields); i++)
            cursor = wp_trace_put_signed(cursor, fields[i]);
        wp_trace_stream_end(self->stream, cursor);
    }
}

static void put_scope(wp_trace_kind kind, wp_trace_role role, const char *name, int64_t time_ns)
{
    tracer *self = find_tracer();
    if (!self)
        return;
    advance(self, time_ns);
    make_room(self);
    wp_trace_stream *stream = self->stream;
    uint64_t place = (uintptr_t)name * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SCOPE_PLACE_BITS);
    known_scope *known = &self->chunk.scopes[place];
    if (WP_UNLIKELY(known->name != name || known->role != role)) {
        *known = (known_scope){name, role, self->chunk.scope_count++};
        uint8_t *cursor = wp_trace_stream_begin(stream, WP_TRACE_SCOPE_NAME, self->latest_ns);
        cursor = wp_trace_put_text(cursor, name, WP_TRACE_TEXT_LIMIT);
        wp_trace_stream_end(stream, wp_trace_put(cursor, role));
    }
    uint8_t *cursor = wp_trace_stream_begin(stream, kind, self->latest_ns);
    wp_trace_stream_end(stream, wp_trace_put(cursor, known->number));
}

void wp_trace_enter(wp_trace_role role, const char *name, int64_t time_ns)
{
    put_scope(WP_TRACE_ENTER, role, name, time_ns);
}

void wp_trace_leave(wp_trace_role role, const char *name, int64_t time_ns)
{
    put_scope(WP_TRACE_LEAVE, role, name, time_ns);
}
