/* The parts that a study's sentences are made of. */
#pragma once

#include "output/compare/findings.h"

/* Of a run's time or energy. Two runs of one program often differ by less. */
#define WP_LEAST_RUN_CHANGE 0.02

/* A name or a label, short enough for a sentence. */
wp_sentence wp_say_briefly(const char *name);

/* A row may stand for several places: " and 2 like it", or nothing. */
wp_figure wp_say_others(const wp_change *change);

/* Its label for a sentence, with those. */
wp_sentence wp_say_changed_code(const wp_change *change);

/* Without the sign. Only all is 100%. */
wp_figure wp_say_share(double share);

/* Without the sign. */
wp_figure wp_say_cost(double amount, wp_cost_unit unit);

/* "2 x 4" for two ranks of four threads each. */
wp_figure wp_say_shape(const wp_point *run);

/* Whether it could be named as code that has changed in that direction, which is 1 or -1. */
bool wp_change_is_named(const wp_change *change, wp_cost_unit unit, double direction);

/* Of those, the largest; it or `best` may be NULL. */
const wp_change *wp_largest_change(const wp_change_table *table, wp_cost_unit unit,
                                   double direction, const wp_change *best);

/* The sampled functions or, if they name none, the instrumented ones. */
const wp_change *wp_largest_function(const wp_changes *changes, wp_cost_unit unit,
                                     double direction);

/* The function whose work that site has waited for on that side. NULL if it is not known. */
const char *wp_waited_for(const wp_changes *changes, const wp_change *site, wp_side side);
