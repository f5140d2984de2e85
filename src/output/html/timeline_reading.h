/* Reads a run's trace into the rows of a timeline. Its times are the trace's. */
#pragma once

#include "analysis/summary.h"
#include "output/export/labels.h"
#include "output/html/timeline_rows.h"

enum { WP_REGION_ROWS = 4 };

typedef enum {
    WP_SHOWS_CALL,
    WP_SHOWS_WAIT,
    WP_SHOWS_IDLE,
    WP_SHOWS_REGION,
    WP_SHOWS_NOTHING
} wp_shown_kind;

/* An event as it was, before any joining. */
typedef struct {
    const wp_timeline_row *row; /* NULL if there is none */
    wp_timeline_span span;
} wp_timeline_mark;

/* A name at a place. The name's `kind` is a wp_shown_kind. */
typedef struct {
    uint32_t number;
    const wp_label *name;
    const wp_place_record *place; /* may be NULL */
    wp_timeline_mark longest;
} wp_timeline_label;

typedef struct {
    const wp_rank_record *record; /* may be NULL */
    int32_t rank;
    bool has_main_thread;
    int64_t began_ns;   /* its first marker, or -1 */
    int64_t stopped_ns; /* since when its time has stood still, or -1 */
    int64_t known_ns;   /* up to when all its threads are known, or -1 */
    wp_timeline_row *stops;
    struct {
        wp_timeline_row *row;
        const wp_label *open; /* may be NULL */
        int64_t since_ns;
    } regions[WP_REGION_ROWS];
} wp_timeline_rank;

typedef struct {
    wp_summary *summary;
    wp_timeline_rows rows;
    WP_ARRAY(wp_timeline_rank *) ranks;
    WP_ARRAY(wp_timeline_label *) labels;
    wp_map path_marks;       /* a wp_timeline_mark for each wp_hotspot.path_tick */
    int64_t first_sample_ns; /* of the power, or -1 */
    wp_map ranks_by_number;
    bool lacks_threads, lacks_regions;

    /* Private. */
    wp_labels names;
    wp_map rows_by_thread, uncounted, labels_by_key;
} wp_timeline;

/* Start with all zeros but `summary`, which gets the trace's caveats as notes. */
bool wp_timeline_read(wp_timeline *self, const char *directory, wp_error *error);
void wp_timeline_release(wp_timeline *self);
