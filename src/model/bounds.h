/*
 * How far factors and losses can lie from their estimates, where two rungs are known only within
 * bounds: the critical path, and the longest chain outside OpenMP. Every figure is at its least and
 * at its most where both are at a bound, so the ladders of those four corners tell all.
 */
#pragma once

#include "model/ladder.h"

#include <stdbool.h>

typedef enum { WP_LEAST, WP_MOST, WP_BOUND_COUNT } wp_bound;

enum { WP_CORNER_COUNT = WP_BOUND_COUNT * WP_BOUND_COUNT };

typedef struct {
    int64_t critical_path_ns[WP_BOUND_COUNT], outside_openmp_ns[WP_BOUND_COUNT];
} wp_rung_bounds;

/* All zeros has no threads. */
typedef struct {
    wp_ladder ladder[WP_CORNER_COUNT];
} wp_corners;

/* All zeros but for `rungs` has no threads. */
typedef struct {
    wp_rung_bounds rungs;
    wp_corners seconds, joules;
} wp_bounds;

/* As wp_ladder_add_thread, for each corner. */
void wp_bounds_add_thread(wp_bounds *bounds, const wp_run_rungs *run,
                          const wp_thread_rungs *thread);

/* Each factor at its own bound, so they are not each other's products. */
wp_factor_tree wp_factors_at(const wp_corners *corners, wp_bound bound);

double wp_loss_at(const wp_corners *corners, wp_cause_set causes, wp_bound bound);

/* Whether `cause` costs more than `other` anywhere within the bounds. */
bool wp_loss_can_exceed(const wp_corners *corners, wp_cause cause, wp_cause other);
