#include "sources/trace/events.h"

#include "base/pages.h"
#include "ledger/recorder.h"
#include "sources/trace/tracer.h"

#include <errno.h>

static const wp_event_peer nobody = {WP_NONE, WP_NONE, WP_NONE, 0};

static WP_COLD void define_name(wp_tracer *self, wp_call_id call)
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

WP_INLINE unsigned fields_of(const wp_tracer *self, const wp_event *event, size_t part_count)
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
           (event->error ? WP_TRACE_HAS_ERROR : 0) | (event->request ? WP_TRACE_HAS_REQUEST : 0);
}

/* The call ends at self->latest_ns. */
static void put_call(wp_tracer *self, wp_trace_kind kind, const wp_event *event,
                     int64_t duration_ns, size_t part_count)
{
    wp_tracer_make_room(self);
    if (!self->chunk.names[event->call])
        define_name(self, event->call);
    wp_thread *slot = event->caller ? wp_this_thread : NULL;
    uint32_t place = slot ? wp_place_number(&self->chunk.known, self->stream,
                                            wp_stand_place(&slot->stand, event->caller))
                          : 0;
    unsigned fields = fields_of(self, event, part_count) | (place ? WP_TRACE_HAS_PLACE : 0);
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
    if (place)
        cursor = wp_trace_put(cursor, place);
    if (fields & WP_TRACE_HAS_REQUEST) {
        cursor = wp_trace_put_signed(cursor, (int64_t)(event->request - self->chunk.request));
        self->chunk.request = event->request;
    }
    wp_trace_stream_end(self->stream, cursor);
}

static void put_part(wp_tracer *self, const wp_call_part *part, wp_call_id call,
                     int64_t duration_ns)
{
    const wp_request_event *of = &part->of;
    bool is_received = part->kind == WP_TRACE_ARRIVED || part->kind == WP_TRACE_RECEIVE_STARTED;
    wp_event event = {
        .call = of->maker < WP_CALL_COUNT ? of->maker : call,
        .bytes = of->peer.bytes,
        .to = part->kind == WP_TRACE_SEND_STARTED ? of->peer : nobody,
        .from = is_received ? of->peer : nobody,
        .root = of->root,
        .comm = of->comm,
        /* A part has no size to give, so it need not name the same communicator again. */
        .comm_size = of->comm && of->comm == self->chunk.comm ? self->chunk.comm_size : 0,
        .file_offset = WP_NONE,
        .receive = of->receive,
        .request = of->request};
    put_call(self, part->kind, &event, duration_ns, 0);
}

static size_t count_messages(const wp_tracer *self)
{
    size_t count = 0;
    for (size_t i = 0; i < self->parts.count; i++)
        count += self->parts.items[i].kind <= WP_TRACE_ARRIVED;
    return count;
}

static bool has_message_part(const wp_tracer *self)
{
    for (size_t i = 0; i < self->parts.count; i++) {
        const wp_call_part *part = &self->parts.items[i];
        if (part->of.comm && part->kind != WP_TRACE_COLLECTIVE_STARTED &&
            part->kind != WP_TRACE_COMPLETED)
            return true;
    }
    return false;
}

/* From here on, a reader cannot pair this rank's messages by counting them. */
static void skip_call(const wp_event *event)
{
    bool has_message =
        event->to.tag != WP_NONE || event->from.tag != WP_NONE || (event->receive && event->comm);
    if (!has_message && !wp_this_tracer)
        return;
    WP_THIS_TRACER(self);
    if (!self->missed_messages && (has_message || has_message_part(self))) {
        self->missed_messages = true;
        wp_tracer_advance(self, event->begin_ns);
        wp_tracer_mark(self, WP_TRACE_MESSAGES_MISSED);
    }
    self->parts.count = 0;
}

void wp_trace_call(const wp_event *event, bool paused)
{
    if (paused) {
        skip_call(event);
        return;
    }
    WP_THIS_TRACER(self);
    size_t part_count = self->parts.count, message_count = count_messages(self);
    self->parts.count = 0;
    /* A call made from a callback inside this one is already there, and time must not go back. */
    int64_t begin_ns = wp_tracer_advance(self, event->begin_ns - event->polled_ns);
    self->resumed_ns = wp_tracer_advance(self, event->end_ns);
    put_call(self, WP_TRACE_CALL, event, self->latest_ns - begin_ns, message_count);
    for (size_t i = 0; i < part_count; i++)
        put_part(self, &self->parts.items[i], event->call, self->latest_ns - begin_ns);
}

static void add_part(wp_call_part message)
{
    WP_THIS_TRACER(self);
    int saved_errno = errno;
    wp_call_part *place = WP_PAGED_ADD(self->parts);
    errno = saved_errno;
    if (place)
        *place = message;
    else
        wp_trace_streams_miss();
}

void wp_trace_request(const wp_request_event *event)
{
    static const wp_trace_kind kinds[] = {[WP_SEND_STARTED] = WP_TRACE_SEND_STARTED,
                                          [WP_RECEIVE_STARTED] = WP_TRACE_RECEIVE_STARTED,
                                          [WP_COLLECTIVE_STARTED] = WP_TRACE_COLLECTIVE_STARTED,
                                          [WP_REQUEST_COMPLETED] = WP_TRACE_COMPLETED,
                                          [WP_REQUEST_CANCELLED] = WP_TRACE_CANCELLED,
                                          [WP_REQUEST_LOST] = WP_TRACE_LOST};
    add_part((wp_call_part){kinds[event->step], *event});
}

void wp_trace_arrived(const wp_arrival *arrival)
{
    add_part((wp_call_part){WP_TRACE_ARRIVED,
                            {.maker = WP_CALL_COUNT,
                             .receive = arrival->receive,
                             .comm = arrival->comm,
                             .peer = arrival->from,
                             .root = WP_NONE}});
}

/* Most communicators are a few runs of evenly spaced ranks, however large they are. */
void wp_trace_members(const wp_membership *membership)
{
    WP_THIS_TRACER(self);
    int64_t total = (int64_t)membership->size + membership->remote_size;
    for (int64_t position = 0, count; position < total; position += count) {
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
        wp_tracer_make_room(self);
        uint8_t *cursor = wp_trace_stream_begin(self->stream, WP_TRACE_MEMBERS, self->latest_ns);
        cursor = wp_trace_put(cursor, membership->comm);
        for (size_t i = 0; i < WP_COUNT_OF(fields); i++)
            cursor = wp_trace_put_signed(cursor, fields[i]);
        wp_trace_stream_end(self->stream, cursor);
    }
}
