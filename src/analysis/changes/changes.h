/* What each piece of code costs in one run and in another, and whether the difference is real. */
#pragma once

#include "analysis/changes/matching.h"

/* Of the larger run's figure. A smaller change is not worth a reader's time. */
#define WP_LEAST_CHANGE 0.005

/* Each figure is NAN if it is not known, as on the side where the code was not seen. */
typedef struct {
    double of[WP_SIDES];
    double change;
    double uncertainty; /* how much of the change may be chance, or time that was not seen */
    bool is_clear;      /* it is larger than that */
} wp_difference;

typedef struct {
    const wp_cost *code;            /* as it is after, or else as it was */
    const wp_cost *sides[WP_SIDES]; /* NULL where it was not seen */
    size_t counts[WP_SIDES];        /* more than one if several count together */
    wp_difference in[WP_COST_UNITS];
    bool is_estimated, is_lower_bound[WP_SIDES];
    bool is_notable; /* clear, and at least WP_LEAST_CHANGE, in either unit */
} wp_change;

typedef struct {
    bool is_known;            /* in both runs, and measured alike */
    WP_ARRAY(wp_change) list; /* the notable ones first, and of each sort the largest */
    size_t notable_count;

    /* Private. */
    wp_map codes;                          /* from each cost to the `code` of its change */
    double unmatched_seconds[WP_SIDES][2]; /* of code with a name, and without */
} wp_change_table;

/* Set the first three members, and leave the rest zero. */
typedef struct {
    const wp_account *accounts[WP_SIDES];
    double work; /* of the run after, as a multiple; the figures before are scaled by it */
    bool are_joules_alike; /* otherwise they are not subtracted */
    wp_change_table tables[WP_COST_KINDS];
} wp_changes;

/* False for want of memory. */
bool wp_changes_find(wp_changes *changes);
void wp_changes_release(wp_changes *changes);

/* Sets the rest of `in` from the figures of each side, which are scaled already. */
void wp_changes_judge(const wp_changes *changes, wp_cost_kind kind, wp_change *change);

/* The `code` that stands for this cost of either run. */
static inline const wp_cost *wp_code_of(const wp_change_table *table, const wp_cost *cost)
{
    return wp_map_get(&table->codes, (uintptr_t)cost);
}

static inline double wp_changes_scale(const wp_changes *changes, wp_side side)
{
    return side == WP_BEFORE ? changes->work : 1;
}

/* Of all threads' seconds or joules. */
static inline double wp_total_change(const wp_changes *changes, wp_cost_unit unit)
{
    return changes->accounts[WP_AFTER]->total[unit] -
           changes->work * changes->accounts[WP_BEFORE]->total[unit];
}

/* "new", "gone" or "changed"; or else "unclear", or "same" where nothing is uncertain. */
const char *wp_change_status(const wp_change *change);
