/* What a study has found, in words that the text, the JSON and the page share. */
#pragma once

#include "analysis/parts/words.h"
#include "output/compare/study.h"

/* "Strong scaling of lulesh", or "Before and after: lulesh". */
wp_sentence wp_say_study(const wp_study *study);

typedef struct {
    wp_sentence lead, detail; /* the second may be empty */
    const wp_change *code;    /* that the lead names, or NULL */
    const char *limit;        /* of scaling, the key of what grew most; or NULL */
} wp_finding;

/* Of a before and after. */
wp_finding wp_find_change(const wp_pair *pair);

/* Of a scaling study. It says why, if nothing can be concluded. */
wp_finding wp_find_limit(const wp_study *study);

/* What a reader must know before trusting the figures. */
typedef struct {
    wp_sentence items[8];
    size_t count;
} wp_study_notes;

wp_study_notes wp_notes_on_study(const wp_study *study);
wp_study_notes wp_notes_on_pair(const wp_pair *pair);
