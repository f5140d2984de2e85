/* A list of runs as it is shown: as text, CSV, JSON or a page. docs/jobs.md describes them. */
#pragma once

#include "analysis/jobs/order.h"

#include <stdio.h>

typedef struct {
    const wp_run_list *list; /* sorted, like the groups */
    wp_run_groups groups[WP_GROUPING_COUNT];
    wp_run_group total;
    wp_grouping grouping; /* WP_GROUPING_COUNT to show the runs */
    wp_row_order order;
    size_t limit; /* of rows */
} wp_listing;

/* Each is false for want of memory. */
bool wp_listing_text(FILE *stream, const wp_listing *listing);
bool wp_listing_csv(FILE *stream, const wp_listing *listing);
bool wp_listing_json(FILE *stream, const wp_listing *listing);
bool wp_listing_page(FILE *stream, const wp_listing *listing);

static inline bool wp_listing_is_grouped(const wp_listing *listing)
{
    return listing->grouping != WP_GROUPING_COUNT;
}

/* Before the limit. */
static inline size_t wp_listing_rows(const wp_listing *listing)
{
    return wp_listing_is_grouped(listing) ? listing->groups[listing->grouping].count
                                          : listing->list->runs.count;
}

static inline size_t wp_listing_rows_shown(const wp_listing *listing)
{
    return WP_MIN(wp_listing_rows(listing), listing->limit);
}
