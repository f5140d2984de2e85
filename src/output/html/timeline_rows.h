/* The rows of a timeline, in bounded memory: what lies close together is joined as they fill. */
#pragma once

#include "base/array.h"
#include "base/map.h"

enum { WP_TIMELINE_ROW_LIMIT = 1200, WP_SEVERAL_PEERS = -2 };

/* One event, or several that lie within one grain of time. The rest is of the longest. */
typedef struct {
    int64_t begin_ns, end_ns, busy_ns, count;
    int64_t longest_ns;
    uint32_t label;
    int32_t to, from; /* ranks of MPI_COMM_WORLD, -1, or WP_SEVERAL_PEERS */
    uint64_t bytes;
} wp_timeline_span;

typedef WP_ARRAY(wp_timeline_span) wp_timeline_spans;

typedef enum { WP_ROW_THREAD, WP_ROW_REGIONS, WP_ROW_STOPS } wp_row_kind;

typedef struct {
    wp_row_kind kind;
    int32_t rank, number; /* of its first thread, or among the rank's rows of regions */
    uint32_t index, last_label;
    bool is_worker, is_free,
        is_shared; /* the last two: its thread has ended, and others followed */
    int64_t end_ns;
    wp_timeline_spans events, path;
} wp_timeline_row;

/* All zeros is empty. */
typedef struct {
    WP_ARRAY(wp_timeline_row *) list;
    size_t span_count;
    int64_t grain_ns; /* 0 while nothing is joined */
} wp_timeline_rows;

/* NULL for want of memory. */
wp_timeline_row *wp_timeline_add_row(wp_timeline_rows *rows, wp_row_kind kind, int32_t rank,
                                     int32_t number);

/* To a row's `events` or `path`, in the order of time. False for want of memory. */
bool wp_timeline_add_span(wp_timeline_rows *rows, wp_timeline_spans *spans, wp_timeline_span next);

/* Joins spans until `most` are left, which must be many for each row. */
void wp_timeline_thin(wp_timeline_rows *rows, size_t most);

void wp_timeline_release_rows(wp_timeline_rows *rows);
