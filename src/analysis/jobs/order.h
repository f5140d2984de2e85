/* The orders of a list. Rows whose figure is not known follow the others, and damaged ones those.
 */
#pragma once

#include "analysis/jobs/groups.h"

typedef enum {
    WP_MOST_WASTED,
    WP_MOST_ENERGY,
    WP_LONGEST,
    WP_LEAST_EFFICIENT,
    WP_NEWEST,
    WP_BY_NAME,
    WP_ORDER_COUNT
} wp_row_order;

/* Ends with NULL. */
extern const char *const wp_order_names[WP_ORDER_COUNT + 1];

void wp_sort_runs(wp_run_list *list, wp_row_order order);
void wp_sort_groups(wp_run_groups *groups, wp_row_order order);
