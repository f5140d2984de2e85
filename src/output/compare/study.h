/* Runs side by side. The first is the one that the others are compared with. */
#pragma once

#include "analysis/changes/changes.h"
#include "output/compare/point.h"

/* The first run, and one of the others. */
typedef struct {
    const wp_point *before, *after;
    bool has_code; /* both are complete results, and have the next */
    wp_changes changes;
} wp_pair;

/* Set the first three members, and leave the rest zero. */
typedef struct {
    wp_point *points;
    size_t count;
    bool is_weak; /* the work grows with the threads */

    bool is_scaling; /* the runs have several sizes; otherwise they are a before and after */
    /* Each later run; or in a scaling study, one complete run of another size, if there is any. */
    WP_ARRAY(wp_pair) pairs;

    /* Private. */
    wp_names names;
    wp_account *accounts; /* one for each point */
} wp_study;

/* Tells what kind of study it is. Unless `keeps_order`, runs of several sizes are sorted. */
void wp_study_arrange(wp_study *study, bool keeps_order);

/* After that, reads the code of the runs that are paired. */
bool wp_study_pair(wp_study *study, wp_error *error);

/* All but the points. */
void wp_study_release(wp_study *study);

/* How many times the first run's work this one has. */
double wp_study_work(const wp_study *study, const wp_point *run);

/* Whether some runs have measured energy, and others estimated. */
bool wp_study_mixes_energy(const wp_study *study);

/* That of all runs which name one. NULL if none does, or if they differ. */
const char *wp_study_program(const wp_study *study);
