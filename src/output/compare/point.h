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
    double joules;
    bool is_complete, is_estimated, is_at_least;
    wp_factor_tree factors;
    double followed_percent;    /* of the run; below 100, its critical path is estimated */
    wp_factor_tree uncertainty; /* of the factors that are known */
} wp_point;

bool wp_point_load(wp_point *point, const char *path, wp_error *error);

/* `point->name` is for messages. */
bool wp_point_parse(wp_point *point, FILE *stream, wp_error *error);
