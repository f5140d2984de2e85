/* Sums of a list's runs. */
#pragma once

#include "analysis/jobs/list.h"

typedef enum { WP_BY_USER, WP_BY_ACCOUNT, WP_BY_PROGRAM, WP_GROUPING_COUNT } wp_grouping;

/* Ends with NULL. */
extern const char *const wp_grouping_names[WP_GROUPING_COUNT + 1];

typedef struct {
    const char *name; /* empty for the runs that have none */
    wp_tally tally;
    size_t runs, marked_runs[WP_MARK_COUNT];
    int64_t started_unix_s; /* of its latest run */

    /* Private. */
    const wp_listed_run *last_run;
    unsigned last_marks;
} wp_run_group;

typedef WP_ARRAY(wp_run_group) wp_run_groups;

/* A script's steps go to their own programs. False for want of memory. */
bool wp_group_runs(wp_run_groups *groups, const wp_run_list *list, wp_grouping grouping);

wp_run_group wp_sum_runs(const wp_run_list *list);
