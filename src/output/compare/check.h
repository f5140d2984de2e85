/* Limits on how much worse than a baseline a run may be. */
#pragma once

#include "analysis/parts/words.h"
#include "output/compare/point.h"

typedef enum { WP_CHECK_TIME, WP_CHECK_ENERGY, WP_CHECK_EFFICIENCY, WP_CHECKS } wp_check;

/* Says how the limit is broken, and is empty if it is met. One that cannot be checked is broken. */
wp_sentence wp_check_limit(const wp_point *base, const wp_point *run, wp_check check,
                           double percent);
