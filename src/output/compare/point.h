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

    bool is_partly_estimated;
    bool has_results;                   /* it is no text report */
    double size;                        /* its threads, or those of its largest step */
    double size_of_steps;               /* the sum of their threads */
    double least_seconds, least_joules; /* what an incomplete run has saved */
    wp_ladder thread_seconds;           /* all zeros unless the factors are those of results */
    bool waits_for_cpu;                 /* so long that it is the largest loss */
    char program[256], command[512];    /* of a script, each program once; empty if not known */
    size_t given_place;                 /* among the runs of a study, before they were sorted */
} wp_point;

/* "measured", "apportioned", "estimated" or "partly estimated". NULL for a run without joules. */
const char *wp_point_basis(const wp_point *point);

/* Whether the joules of the two runs' threads may be subtracted, and whether their totals may. */
bool wp_points_joules_are_alike(const wp_point *one, const wp_point *other);
bool wp_points_totals_are_alike(const wp_point *one, const wp_point *other);

/* An incomplete run may have ended before it started all its threads. */
bool wp_points_have_one_size(const wp_point *one, const wp_point *other);

/* If a run lacks its total, gives all those of their profiled time. True if one had a total. */
bool wp_points_agree_on_span(wp_point *points, size_t count);

bool wp_point_load(wp_point *point, const char *path, wp_error *error);

/* `point->name` is for messages. */
bool wp_point_parse(wp_point *point, FILE *stream, wp_error *error);
