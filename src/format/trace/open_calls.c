#include "format/trace/open_calls.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    wp_traced record;
    char name[96];
} held_call;

static bool pass_on(const wp_open_calls *self, const wp_traced *record, wp_error *error)
{
    if (record->kind != WP_TRACE_WAIT || !(record->wait.flags & WP_TRACE_GOES_IDLE))
        return self->visit(self->context, record, error);
    wp_traced closing = *record, end = *record, idle = *record;
    closing.end_ns = end.begin_ns = end.end_ns = idle.begin_ns = record->wait.idle_ns;
    end.kind = WP_TRACE_TEAM_END;
    end.place = idle.place = NULL;
    idle.wait.scope = (wp_traced_scope){WP_TRACE_IDLE_NAME, WP_TRACE_OPENMP_IDLE};
    bool ends_team = record->wait.flags & WP_TRACE_ENDS_TEAM;
    bool has_closing = ends_team || closing.end_ns > closing.begin_ns;
    return (!has_closing || self->visit(self->context, &closing, error)) &&
           (!ends_team || self->visit(self->context, &end, error)) &&
           self->visit(self->context, &idle, error);
}

static bool is_open(const wp_traced *record)
{
    return record->kind == WP_TRACE_WAIT ? record->wait.flags & WP_TRACE_STILL_WAITS
                                         : record->kind == WP_TRACE_CALL && record->call.is_open;
}

static uint64_t key_of(int32_t rank, int32_t thread)
{
    return (uint64_t)(uint32_t)rank << 32 | (uint32_t)thread;
}

bool wp_open_calls_filter(void *calls, const wp_traced *record, wp_error *error)
{
    wp_open_calls *self = calls;
    uint64_t key = key_of(record->rank, record->thread);
    if (self->held.count && record->kind != WP_TRACE_STRETCH)
        free(wp_map_remove(&self->held, key));
    if (!is_open(record))
        return pass_on(self, record, error);
    held_call *held = wp_map_add_new(&self->held, key, sizeof *held);
    if (!held)
        return wp_fail(error, "out of memory");
    held->record = *record;
    bool is_wait = record->kind == WP_TRACE_WAIT;
    const char **name = is_wait ? &held->record.wait.scope.name : &held->record.call.name;
    bool is_over = is_wait && record->wait.flags & WP_TRACE_GOES_IDLE;
    snprintf(held->name, sizeof held->name, "%.64s%s", *name, is_over ? "" : " (unfinished)");
    *name = held->name;
    return true;
}

bool wp_open_calls_end_thread(wp_open_calls *calls, int32_t rank, int32_t thread, wp_error *error)
{
    held_call *held = wp_map_remove(&calls->held, key_of(rank, thread));
    bool going = !held || pass_on(calls, &held->record, error);
    free(held);
    return going;
}

bool wp_open_calls_end(wp_open_calls *calls, bool wanted, wp_error *error)
{
    size_t cursor = 0;
    for (const held_call *held; wanted && (held = wp_map_next(&calls->held, &cursor));)
        wanted = pass_on(calls, &held->record, error);
    wp_map_clear(&calls->held, free);
    return wanted;
}
