/* The table of a study: the same rows of figures for each run. */
#pragma once

#include "output/compare/study.h"

typedef enum {
    WP_CELL_COUNT,
    WP_CELL_FACTOR,
    WP_CELL_UNCERTAINTY, /* of the factor in the row above */
    WP_CELL_RATIO,
    WP_CELL_SECONDS,
    WP_CELL_JOULES,
    WP_CELL_JOULE_SECONDS
} wp_cell_unit;

typedef struct {
    char key[64], label[48];
    int depth;
    wp_cell_unit unit;
    double value;       /* NAN if it is not known */
    bool is_of_scaling; /* it would mislead in a before and after */
    bool is_at_least;   /* all that is known is the next */
    double least;
} wp_cell;

typedef struct {
    wp_cell cells[10 + 2 * (WP_FACTOR_COUNT + WP_RUNTIME_COUNT)];
    size_t count;
} wp_column;

wp_column wp_column_of(const wp_study *study, const wp_point *run);

/* Of the critical path. NAN for a run without factors. */
double wp_followed_share(const wp_point *run);

/* If each thread did as much in a second as in the first run. NAN if that is not known. */
double wp_ideal_speedup(const wp_study *study, const wp_point *run);
double wp_ideal_seconds(const wp_study *study, const wp_point *run);
