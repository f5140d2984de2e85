/* The functions of a profile: one for each name and module, with its hottest lines. */
#pragma once

#include "analysis/summary.h"

/* Set the first member. NULL and false are want of memory. */
typedef struct {
    wp_summary *summary;

    /* Private. */
    wp_map by_scope, lines;
} wp_hotspot_table;

/* The function at that depth of the place's scopes. A place without any is named by its module. */
wp_hotspot *wp_hotspot_at(wp_hotspot_table *table, const wp_place *place, size_t depth);

/* For a WP_FRAME_*, with time of a WP_TIME_*. */
wp_hotspot *wp_hotspot_standing_in(wp_hotspot_table *table, int stand_in, int kind);

/* Time on the scope's line: the function's own, and that of the calls there. */
bool wp_hotspot_add_line(wp_hotspot_table *table, wp_hotspot *function,
                         const wp_scope_record *scope, double own_seconds, double call_seconds);

/* Any line with time is hotter than none. */
bool wp_line_is_hotter(const wp_hot_line *line, const wp_hot_line *other);

/* Gives each function its lines, and releases the table. */
void wp_hotspot_table_finish(wp_hotspot_table *table);
