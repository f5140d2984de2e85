#include "sources/trace/definitions.h"

#include "code/addresses.h"
#include "ledger/recorder.h"

_Static_assert(2 * WP_TRACE_TEXT_LIMIT + WP_BUILD_ID_SIZE + 512 < WP_TRACE_ROOM_BYTES,
               "a scope, a module, a place and a record");

uint8_t *wp_trace_put_scope(uint8_t *cursor, wp_trace_role role, const char *name)
{
    return wp_trace_put(wp_trace_put_text(cursor, name, WP_TRACE_TEXT_LIMIT), role);
}

uint8_t *wp_trace_put_module(uint8_t *cursor, uint64_t place)
{
    const wp_module *module = wp_segment_at(wp_recorder.segment, (wp_offset)(place >> 32));
    cursor = wp_trace_put_text(cursor, module->path, WP_TRACE_TEXT_LIMIT);
    return wp_trace_put_text(cursor, module->build_id, sizeof module->build_id);
}

static uint8_t *begin(wp_trace_stream *stream, wp_trace_kind kind)
{
    return wp_trace_stream_begin(stream, kind, WP_PEEK(stream->previous_ns));
}

void wp_define_scope(wp_definitions *known, wp_trace_stream *stream, wp_trace_role role,
                     const char *name)
{
    known->scopes[wp_known_index((uintptr_t)name)] =
        (wp_known){(uintptr_t)name, role, known->scope_count++};
    wp_trace_stream_end(stream, wp_trace_put_scope(begin(stream, WP_TRACE_SCOPE_NAME), role, name));
}

void wp_define_place(wp_definitions *known, wp_trace_stream *stream, uint64_t place)
{
    wp_known *module = &known->modules[wp_known_index(place >> 32) % WP_KNOWN_MODULES];
    if (module->key != place >> 32) {
        *module = (wp_known){place >> 32, .number = known->module_count++};
        wp_trace_stream_end(stream, wp_trace_put_module(begin(stream, WP_TRACE_MODULE), place));
    }
    known->places[wp_known_index(place)] = (wp_known){place, .number = ++known->place_count};
    uint8_t *cursor = wp_trace_put(begin(stream, WP_TRACE_PLACE), module->number);
    wp_trace_stream_end(stream, wp_trace_put(cursor, (uint32_t)place));
}
