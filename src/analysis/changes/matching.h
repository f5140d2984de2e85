/*
 * Tells which code of one run is which of another. The program may have been edited, rebuilt and
 * renamed between them, so lines, addresses and even files may have moved.
 */
#pragma once

#include "analysis/changes/account.h"

typedef enum { WP_BEFORE, WP_AFTER, WP_SIDES } wp_side;

typedef struct {
    const wp_cost *cost;
    wp_side side;

    /* Private. */
    uint64_t key;
    bool is_matched;
} wp_match_member;

/* One side may be empty. Several on a side cannot be told apart, and count together. */
typedef struct {
    const wp_match_member *members[WP_SIDES];
    size_t counts[WP_SIDES];
} wp_match;

typedef bool wp_match_visitor(void *context, const wp_match *match);

/* Each cost is in exactly one match. False for want of memory, or if `visit` is. */
bool wp_match_costs(const wp_costs *before, const wp_costs *after, wp_cost_kind kind,
                    wp_match_visitor *visit, void *context);
