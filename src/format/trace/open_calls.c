#include "format/trace/open_calls.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    wp_traced record;
    char name[96];
} held_call;

bool wp_open_calls_filter(void *calls, const wp_traced *record, wp_error *error)
{
    wp_open_calls *self = calls;
    uint64_t key = (uint64_t)(uint32_t)record->rank << 32 | (uint32_t)record->thread;
    if (self->held.count)
        free(wp_map_remove(&self->held, key));
    if (record->kind != WP_TRACE_CALL || !record->call.is_open)
        return self->visit(self->context, record, error);
    held_call *held = wp_map_add_new(&self->held, key, sizeof *held);
    if (!held)
        return wp_fail(error, "out of memory");
    snprintf(held->name, sizeof held->name, "%.64s (unfinished)", record->call.name);
    held->record = *record;
    held->record.call.name = held->name;
    return true;
}

bool wp_open_calls_end(wp_open_calls *calls, bool wanted, wp_error *error)
{
    size_t cursor = 0;
    for (const held_call *held; wanted && (held = wp_map_next(&calls->held, &cursor));)
        wanted = calls->visit(calls->context, &held->record, error);
    wp_map_clear(&calls->held, free);
    return wanted;
}
