/* One run of a comparison, from a results directory or from a report of OTF-CPT or EE-CPT. */
#pragma once

#include "base/log.h"
#include "model/ladder.h"

#include <stdio.h>

/* A figure that is not known is NAN. */
typedef struct {
    const char *name;
    double ranks, threads;
    double seconds, useful_seconds; /* the second is summed over threads */
    double joules, whole_seconds;   /* of the whole job */
    bool is_complete, is_estimated, is_at_least, is_apportioned;
    bool lacks_total;       /* its results are older, and `joules` are the next */
    double profiled_joules; /* of its threads in `seconds` */
    wp_factor_tree factors;
    double followed_percent;    /* of the run; below 100, its critical path is estimated */
    wp_factor_tree uncertainty; /* of the factors that are known */
    size_t steps;               /* of a script, which the figures cover together */
    int other_runs;             /* in its directory, which they do not */
} wp_point;

/* If a run lacks its total, gives all those of their profiled time. True if one had a total. */
bool wp_points_agree_on_span(wp_point *points, size_t count);

bool wp_point_load(wp_point *point, const char *path, wp_error *error);

/* `point->name` is for messages. */
bool wp_point_parse(wp_point *point, FILE *stream, wp_error *error);
