/* The scopes and places that a chunk has defined, so that its records can refer to them by number.
 */
#pragma once

#include "sources/trace/stream.h"

/* One that has lost its entry to another is defined again. */
enum { WP_KNOWN_BITS = 8, WP_KNOWN_MODULES = 16 };

typedef struct {
    uint64_t key;
    uint32_t role, number;
} wp_known;

/* All zeros for a new chunk. */
typedef struct {
    uint32_t scope_count, place_count, module_count;
    wp_known scopes[1 << WP_KNOWN_BITS], places[1 << WP_KNOWN_BITS], modules[WP_KNOWN_MODULES];
} wp_definitions;

WP_INLINE size_t wp_known_index(uint64_t key)
{
    return key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - WP_KNOWN_BITS);
}

/* The fields of the two definitions that have text. `place` is as wp_stand_place gives it. */
uint8_t *wp_trace_put_scope(uint8_t *cursor, wp_trace_role role, const char *name);
uint8_t *wp_trace_put_module(uint8_t *cursor, uint64_t place);

WP_COLD void wp_define_scope(wp_definitions *known, wp_trace_stream *stream, wp_trace_role role,
                             const char *name);
WP_COLD void wp_define_place(wp_definitions *known, wp_trace_stream *stream, uint64_t place);

/* These two come after making room, and before the record begins. A name is known by its address.
 */
WP_INLINE uint32_t wp_scope_number(wp_definitions *known, wp_trace_stream *stream,
                                   wp_trace_role role, const char *name)
{
    const wp_known *scope = &known->scopes[wp_known_index((uintptr_t)name)];
    if (WP_UNLIKELY(scope->key != (uintptr_t)name || scope->role != role))
        wp_define_scope(known, stream, role, name);
    return scope->number;
}

/* 0 for a place in no module. */
WP_INLINE uint32_t wp_place_number(wp_definitions *known, wp_trace_stream *stream, uint64_t place)
{
    if (!(place >> 32))
        return 0;
    const wp_known *entry = &known->places[wp_known_index(place)];
    if (WP_UNLIKELY(entry->key != place))
        wp_define_place(known, stream, place);
    return entry->number;
}
