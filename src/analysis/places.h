/* Places in the program's code, and the waiting at them. */
#pragma once

#include "analysis/names.h"
#include "analysis/words.h"
#include "base/array.h"
#include "base/log.h"
#include "format/results/record.h"

typedef struct {
    wp_place_record record;
    const char *symbol; /* the function's mangled name */
    bool named;         /* the function, file and line are as well known as they can be */
} wp_place;

typedef struct {
    const char *kind;
    const wp_place *place;
    double waits, seconds, joules;
} wp_site_summary;

/* All zeros is empty. */
typedef struct {
    WP_ARRAY(wp_place *) places;
    WP_ARRAY(wp_site_summary) sites; /* the longest first, after wp_places_group_sites */

    /* Private. */
    wp_map by_address, site_numbers;
} wp_places;

/* The one place for that address. Texts, here and below, are kept ones. NULL for want of memory. */
wp_place *wp_places_find(wp_places *places, const char *module, const char *build_id,
                         int64_t address);

/* These three are false for want of memory. */
bool wp_places_name(wp_places *places, const wp_place_record *record);
bool wp_places_set_symbol(wp_places *places, const wp_symbol_record *record);
bool wp_places_add_site(wp_places *places, const wp_site_record *record);

/* Joins the sites of one line, and sorts. Call it after the last site, and again after naming. */
void wp_places_group_sites(wp_places *places);

/* "at solve.c:12 in step", "in step (libsolve.so)" or "in libsolve.so+0x1f3". */
wp_sentence wp_say_place(const wp_place *place);

void wp_places_release(wp_places *places);
