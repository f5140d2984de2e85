/* The ticks of all threads, which format/results/ticks.h explains. There can be millions. */
#pragma once

#include "base/array.h"
#include "base/log.h"
#include "base/map.h"
#include "format/results/record.h"

/* One sample. Those of one tick are neighbours. */
typedef struct {
    uint64_t parent;
    uint32_t number;
    uint32_t frame; /* an index into wp_frame_tree.frames, or WP_NO_TICK_FRAME */
    float seconds;
    float at_seconds, chain_seconds; /* when it was taken, and its rank's own chain then */
    bool parent_was_close;
    bool is_visited, is_on_path; /* for whoever walks them */
} wp_tick;

#define WP_NO_TICK_FRAME UINT32_MAX

typedef struct {
    int64_t rank, thread;
    size_t first, end; /* in wp_tick_log.ticks */
} wp_tick_thread;

/* All zeros is empty. */
typedef struct {
    WP_ARRAY(wp_tick) ticks;

    /* Private. */
    wp_map threads;
    wp_tick_thread *current;
} wp_tick_log;

/* A failure of these two that leaves `error` alone is want of memory. */
bool wp_tick_log_begin_thread(wp_tick_log *log, const wp_ticks_record *record, wp_error *error);
bool wp_tick_log_add(wp_tick_log *log, const wp_tick_record *record, size_t frame, wp_error *error);

/* The last sample of a tick. There is no such tick if `thread` is NULL. */
typedef struct {
    const wp_tick_thread *thread;
    size_t index;
} wp_tick_position;

wp_tick_position wp_tick_log_find(const wp_tick_log *log, uint64_t reference);
wp_tick_position wp_tick_log_last_of(const wp_tick_log *log, int64_t rank, int64_t thread);

void wp_tick_log_release(wp_tick_log *log);
