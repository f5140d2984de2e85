/* The factors and causes of loss, as reports list them. */
#pragma once

#include "analysis/summary.h"

/* Of the threads' time. Reports do not speak of a smaller loss, which would print as 0.0%. */
#define WP_LEAST_LOSS 0.0005

/* A line of a table of factors. */
typedef struct {
    wp_runtime runtime;
    wp_factor factor;
    wp_cause_set causes; /* whose losses it sums */
    int depth;           /* in the tree */
    char key[48], label[48];
} wp_factor_row;

typedef struct {
    wp_factor_row items[WP_RUNTIME_COUNT * WP_FACTOR_COUNT];
    size_t count;
} wp_factor_rows;

wp_factor_row wp_factor_row_of(wp_runtime runtime, wp_factor factor);

/* The tree. `divided` adds each runtime's part of a leaf, `with_alone` each runtime's whole. */
wp_factor_rows wp_list_factors(bool divided, bool with_alone);

/* Whether the run tells how much time was lost to each of the causes. */
bool wp_causes_are_known(const wp_summary *summary, wp_cause_set causes);

/* The known cause that cost the most time; WP_CAUSE_COUNT if none cost any. */
wp_cause wp_largest_loss(const wp_summary *summary);

/*
 * Whether most of that loss is a time in which no thread has worked any more, as in a deadlock. The
 * model can only take such waiting for transfer. Takes WP_CAUSE_COUNT too.
 */
bool wp_is_standstill(const wp_summary *summary, wp_cause cause);

/* Whether the largest loss is one. Where no loss is known, it must fill half of the run. */
bool wp_stands_still(const wp_summary *summary);

/* The largest loss, or WP_CAUSE_COUNT where that only stands for a standstill or a lack of CPUs. */
wp_cause wp_cause_to_blame(const wp_summary *summary);

/* Whether the cause could have cost more than that one, where the critical path is estimated. */
bool wp_could_be_larger(const wp_summary *summary, wp_cause cause);
