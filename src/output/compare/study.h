/* Runs side by side. The first is the one that the others are held to. */
#pragma once

#include "output/compare/point.h"

#include <jansson.h>

typedef struct {
    const wp_point *points;
    size_t count;
    bool is_weak; /* the work grows with the threads */
} wp_study;

void wp_study_print(FILE *stream, const wp_study *study);

/* NULL for want of memory. The page's data also describe the rows. */
json_t *wp_study_json(const wp_study *study);
json_t *wp_study_page_data(const wp_study *study);

/* Whether some runs have measured energy, and others estimated. */
bool wp_study_mixes_energy(const wp_study *study);
