#include "format/trace/records.h"

#include "base/array.h"
#include "base/map.h"
#include "format/trace/trace_time.h"

#include <stdlib.h>

/* Reading past the end gives zeros and sets `bad`, so that a record is checked only once. */
typedef struct {
    const uint8_t *next, *end;
    bool bad;
} cursor;

typedef struct {
    const char *text;
    bool collective, transfers;
} call_name;

typedef struct {
    const wp_trace_clock *clock;
    double drift;
    int64_t node_ns;
    uint64_t comm, receive, request;
    int32_t comm_size;
    WP_ARRAY(call_name) names;
    WP_ARRAY(wp_traced_scope) scopes;
    wp_map metrics;
    wp_trace_guide *guide;
    WP_ARRAY(wp_place_record) modules;
    WP_ARRAY(const wp_place_record *) places;
    bool exhausted;
} decoder;

WP_INLINE uint64_t take(cursor *in)
{
    if (WP_LIKELY(in->next < in->end && *in->next < 0x80))
        return *in->next++;
    uint64_t number = 0;
    for (int shift = 0; shift < 64 && in->next < in->end; shift += 7) {
        uint8_t byte = *in->next++;
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
    in->bad = true;
    return 0;
}

WP_INLINE int64_t take_signed(cursor *in)
{
    uint64_t number = take(in);
    return (int64_t)((number >> 1) ^ -(number & 1));
}

WP_INLINE int32_t narrow(cursor *in, int64_t number)
{
    in->bad |= number != (int32_t)number;
    return (int32_t)number;
}

WP_INLINE int32_t take_int32(cursor *in)
{
    return narrow(in, take_signed(in));
}

static const char *take_text(cursor *in)
{
    const char *text = (const char *)in->next;
    const uint8_t *end = memchr(text, '\0', (size_t)(in->end - in->next));
    in->bad |= !end;
    in->next = end ? end + 1 : in->end;
    return end ? text : "";
}

WP_INLINE int64_t corrected_ns(const decoder *state, cursor *in, int64_t node_ns)
{
    in->bad |= !wp_trace_time_is_sane(node_ns);
    int64_t time_ns = in->bad ? 0 : wp_trace_time_ns(state->clock, state->drift, node_ns);
    return WP_MAX(time_ns, 0);
}

WP_INLINE int64_t take_begin_ns(const decoder *state, cursor *in)
{
    uint64_t duration_ns = take(in);
    in->bad |= duration_ns >> 60 != 0;
    return corrected_ns(state, in, (int64_t)((uint64_t)state->node_ns - duration_ns));
}

/* Places are numbered from 1. */
WP_INLINE const wp_place_record *take_place(const decoder *state, cursor *in)
{
    uint64_t number = take(in);
    in->bad |= number > state->places.count;
    return number && !in->bad ? state->places.items[number - 1] : NULL;
}

static const wp_place_record *take_added_place(const decoder *state, cursor *in)
{
    return in->next < in->end ? take_place(state, in) : NULL;
}

WP_INLINE wp_traced_peer take_peer(cursor *in, bool present)
{
    wp_traced_peer peer = {present, -1, -1, -1, 0};
    if (present) {
        peer.rank = take_int32(in);
        peer.world_rank = narrow(in, (int64_t)((uint64_t)take_signed(in) + (uint64_t)peer.rank));
        peer.tag = take_int32(in);
        peer.bytes = take(in);
    }
    return peer;
}

WP_INLINE void take_call(decoder *state, cursor *in, wp_traced *record)
{
    wp_traced_call *call = &record->call;
    record->begin_ns = take_begin_ns(state, in);
    uint64_t name = take(in), fields = take(in);
    if (name >= state->names.count) {
        in->bad = true;
        return;
    }
    call->name = state->names.items[name].text;
    call->is_open = false;
    call->collective = state->names.items[name].collective;
    call->transfers = state->names.items[name].transfers;
    call->to = take_peer(in, fields & WP_TRACE_HAS_TO);
    call->from = take_peer(in, fields & WP_TRACE_HAS_FROM);
    call->bytes = call->to.bytes ? call->to.bytes : call->from.bytes;
    if (fields & WP_TRACE_HAS_BYTES)
        call->bytes = take(in);
    call->receive = 0;
    if (fields & WP_TRACE_HAS_RECEIVE)
        call->receive = state->receive += (uint64_t)take_signed(in);
    call->part_count = fields & WP_TRACE_HAS_PARTS ? take(in) : 0;
    call->root = fields & WP_TRACE_HAS_ROOT ? take_int32(in) : -1;
    if (fields & WP_TRACE_HAS_NEW_COMM) {
        state->comm = take(in);
        state->comm_size = take_int32(in);
    }
    call->comm = fields & WP_TRACE_HAS_COMM ? state->comm : 0;
    call->comm_size =
        fields & WP_TRACE_HAS_COMM && record->kind == WP_TRACE_CALL ? state->comm_size : 0;
    call->file_offset = fields & WP_TRACE_HAS_OFFSET ? take_signed(in) : -1;
    call->error = fields & WP_TRACE_HAS_ERROR ? take_int32(in) : 0;
    record->place = fields & WP_TRACE_HAS_PLACE ? take_place(state, in) : NULL;
    call->request = 0;
    if (fields & WP_TRACE_HAS_REQUEST)
        call->request = state->request += (uint64_t)take_signed(in);
}

static void take_open_call(const decoder *state, cursor *in, wp_traced *record)
{
    const wp_traced_peer nobody = {false, -1, -1, -1, 0};
    record->kind = WP_TRACE_CALL;
    record->begin_ns = take_begin_ns(state, in);
    record->call = (wp_traced_call){.name = take_text(in),
                                    .is_open = true,
                                    .to = nobody,
                                    .from = nobody,
                                    .root = -1,
                                    .file_offset = -1};
    record->place = take_added_place(state, in);
}

static void take_members(cursor *in, wp_traced_members *members)
{
    members->comm = take(in);
    int32_t *fields[] = {&members->own_rank, &members->size,  &members->remote_size,
                         &members->position, &members->count, &members->first_world_rank,
                         &members->stride};
    for (size_t i = 0; i < WP_COUNT_OF(fields); i++)
        *fields[i] = take_int32(in);
    in->bad |=
        members->size < 0 || members->remote_size < 0 || members->position < 0 ||
        members->count < 1 ||
        (int64_t)members->position + members->count > (int64_t)members->size + members->remote_size;
    narrow(in, members->first_world_rank + ((int64_t)members->count - 1) * members->stride);
}

static void take_sample(decoder *state, cursor *in, wp_traced *record)
{
    wp_traced_sample *sample = &record->sample;
    record->begin_ns = take_begin_ns(state, in);
    sample->number = take(in);
    sample->counted = take(in) & WP_TRACE_COUNTED;
    sample->value.bits = take(in);
    const wp_trace_metric_info *metric = wp_map_get(&state->metrics, sample->number);
    if (metric)
        sample->metric = *metric;
    in->bad |= !metric;
}

static bool transfers(const char *name)
{
    return !strstr(name, "_init") &&
           (strcasestr(name, "send") || strcasestr(name, "recv") || strcasestr(name, "mprobe"));
}

static void take_name(decoder *state, cursor *in)
{
    call_name *name = WP_ARRAY_ADD(state->names);
    state->exhausted |= !name;
    if (name) {
        name->text = take_text(in);
        name->collective = take(in) & WP_TRACE_COLLECTIVE;
        name->transfers = transfers(name->text);
    }
}

static void take_scope_name(decoder *state, cursor *in)
{
    wp_traced_scope *scope = WP_ARRAY_ADD(state->scopes);
    state->exhausted |= !scope;
    if (scope) {
        scope->name = take_text(in);
        uint64_t role = take(in);
        scope->role = role < WP_TRACE_ROLE_COUNT ? (wp_trace_role)role : WP_TRACE_OTHER_SCOPE;
    }
}

static void take_scope(const decoder *state, cursor *in, wp_traced_scope *scope)
{
    uint64_t number = take(in);
    if (number < state->scopes.count)
        *scope = state->scopes.items[number];
    else
        in->bad = true;
}

static void take_wait(const decoder *state, cursor *in, wp_traced *record)
{
    wp_traced_wait *wait = &record->wait;
    record->begin_ns = take_begin_ns(state, in);
    take_scope(state, in, &wait->scope);
    record->place = take_place(state, in);
    wait->flags = (unsigned)take(in);
    wait->idle_ns = wait->flags & WP_TRACE_GOES_IDLE ? take_begin_ns(state, in) : record->end_ns;
    in->bad |= wait->idle_ns < record->begin_ns;
}

static void take_team(const decoder *state, cursor *in, wp_traced *record)
{
    wp_traced_team *team = &record->team;
    record->begin_ns = take_begin_ns(state, in);
    record->place = take_place(state, in);
    team->leader = take_int32(in);
    team->index = take_int32(in);
    team->size = take_int32(in);
    in->bad |= team->leader < 0 || team->index < 0 || team->index >= team->size;
}

/* Its record has the time of the one before, since a call that follows may begin before its end. */
static bool take_stretch(const decoder *state, cursor *in, wp_traced *record)
{
    uint64_t begin_ns = (uint64_t)state->node_ns + (uint64_t)take_signed(in), length_ns = take(in);
    record->tick = take(in);
    in->bad |= length_ns >> 60 != 0;
    record->begin_ns = corrected_ns(state, in, (int64_t)begin_ns);
    record->end_ns = corrected_ns(state, in, (int64_t)(begin_ns + length_ns));
    return state->guide && state->guide->is_on_path(state->guide, record->tick);
}

static void take_module(decoder *state, cursor *in)
{
    const char *path = take_text(in), *build_id = take_text(in);
    state->exhausted |= !WP_ADD_COPY(state->modules, (wp_place_record){path, build_id});
}

static void define_place(decoder *state, cursor *in)
{
    uint64_t module = take(in), address = take(in);
    if ((in->bad |= module >= state->modules.count || address >> 62))
        return;
    wp_place_record at = state->modules.items[module];
    at.address = (int64_t)address;
    const wp_place_record *named =
        state->guide ? state->guide->name_place(state->guide, &at) : NULL;
    state->exhausted |= (state->guide && !named) || !WP_ADD_COPY(state->places, named);
}

static void take_metric(decoder *state, cursor *in)
{
    uint64_t number = take(in);
    free(wp_map_remove(&state->metrics, number));
    wp_trace_metric_info *metric = malloc(sizeof *metric);
    if (!metric || !wp_map_put(&state->metrics, number, metric)) {
        free(metric);
        state->exhausted = true;
        return;
    }
    metric->name = take_text(in);
    metric->unit = take_text(in);
    metric->source = take_text(in);
    uint64_t type = take(in), timing = take(in), flags = take(in);
    in->bad |= type > WP_TRACE_UINT64 || timing > WP_TRACE_UNTIL_NEXT;
    metric->type = (wp_trace_type)type;
    metric->timing = (wp_trace_timing)timing;
    metric->accumulated = flags & WP_TRACE_ACCUMULATED;
    metric->estimated = flags & WP_TRACE_ESTIMATED;
    metric->base = take_int32(in);
    metric->exponent = take_int32(in);
}

static bool take_other(decoder *state, cursor *in, wp_traced *record)
{
    if ((int)record->kind == WP_TRACE_OPEN_CALL) {
        take_open_call(state, in, record);
        return true;
    }
    switch (record->kind) {
    case WP_TRACE_MEMBERS:
        take_members(in, &record->members);
        return true;
    case WP_TRACE_SAMPLE:
        take_sample(state, in, record);
        return true;
    case WP_TRACE_ENTER:
    case WP_TRACE_LEAVE:
        take_scope(state, in, &record->scope);
        record->place = take_added_place(state, in);
        return true;
    case WP_TRACE_WAIT:
        take_wait(state, in, record);
        return true;
    case WP_TRACE_TEAM_BEGIN:
        take_team(state, in, record);
        return true;
    case WP_TRACE_MARKER:
        record->is_profiled = take(in);
        return true;
    case WP_TRACE_STRETCH:
        return take_stretch(state, in, record);
    case WP_TRACE_TEAM_END:
    case WP_TRACE_THREAD_BEGIN:
    case WP_TRACE_THREAD_END:
    case WP_TRACE_MESSAGES_MISSED:
        return true;
    case WP_TRACE_SCOPE_NAME:
        take_scope_name(state, in);
        break;
    case WP_TRACE_CALL_NAME:
        take_name(state, in);
        break;
    case WP_TRACE_MODULE:
        take_module(state, in);
        break;
    case WP_TRACE_PLACE:
        define_place(state, in);
        break;
    case WP_TRACE_METRIC:
        take_metric(state, in);
        break;
    default:
        break;
    }
    return false;
}

/* False for a definition, and for a kind of record that only a later release knows. */
WP_INLINE bool take_record(decoder *state, cursor *in, wp_traced *record)
{
    state->node_ns = (int64_t)((uint64_t)state->node_ns + (uint64_t)take_signed(in));
    record->begin_ns = record->end_ns = corrected_ns(state, in, state->node_ns);
    record->place = NULL;
    if (wp_is_of_call(record)) {
        take_call(state, in, record);
        return true;
    }
    /* With a copy, the cursor of a call can stay in registers. */
    cursor copy = *in;
    bool wanted = take_other(state, &copy, record);
    *in = copy;
    return wanted;
}

wp_chunk_outcome wp_trace_decode(const wp_trace_header *header, const wp_trace_chunk *chunk,
                                 wp_trace_guide *guide, wp_trace_visitor *visit, void *context,
                                 wp_error *error)
{
    decoder state = {
        .clock = &header->clock, .drift = wp_trace_drift(&header->clock), .guide = guide};
    wp_traced record = {.node_name = header->node_name,
                        .node = header->node,
                        .rank = chunk->rank,
                        .thread = wp_trace_chunk_thread(chunk)};
    const uint8_t *records = (const uint8_t *)(chunk + 1);
    cursor rest = {records, records + chunk->size,
                   chunk->rank < 0 || chunk->thread < WP_TRACE_OF_METRICS};
    bool going = true;
    while (going && !rest.bad && rest.next < rest.end) {
        bool is_repeated = *rest.next & WP_TRACE_REPEATED;
        record.kind = (wp_trace_kind)(*rest.next++ & ~WP_TRACE_REPEATED);
        uint64_t length = take(&rest);
        if ((rest.bad |= length > (uint64_t)(rest.end - rest.next)))
            break;
        cursor fields = {rest.next, rest.next + length, false};
        rest.next += length;
        bool wanted = take_record(&state, &fields, &record);
        rest.bad |= fields.bad;
        if (state.exhausted)
            going = wp_fail(error, "out of memory");
        else if (wanted && !is_repeated && !rest.bad)
            going = visit(context, &record, error);
    }
    free(state.names.items);
    free(state.scopes.items);
    free(state.modules.items);
    free(state.places.items);
    wp_map_clear(&state.metrics, free);
    if (!going)
        return WP_CHUNK_STOPPED;
    return rest.bad ? WP_CHUNK_MALFORMED : WP_CHUNK_READ;
}
