/* Places in the program's code, and their names. */
#pragma once

#include "analysis/parts/names.h"
#include "analysis/parts/words.h"
#include "base/array.h"
#include "base/log.h"
#include "format/results/record.h"

enum { WP_SCOPE_LIMIT = 256 };

typedef struct {
    wp_place_record record;
    const char *symbol; /* the function's mangled name */
    bool named;         /* the function, file and line are as well known as they can be */
    WP_ARRAY(wp_scope_record) scopes; /* in their stead, where the place is a sampled one */
} wp_place;

/* All zeros is empty. */
typedef struct {
    WP_ARRAY(wp_place *) places;

    /* Private. */
    wp_map by_address;
} wp_places;

/* The one place for that address. Texts, here and below, are kept ones. NULL for want of memory. */
wp_place *wp_places_find(wp_places *places, const char *module, const char *build_id,
                         int64_t address);

/* These are false for want of memory. */
bool wp_places_name(wp_places *places, const wp_place_record *record);
bool wp_places_set_symbol(wp_places *places, const wp_symbol_record *record);

/* Also refuses one that is out of order. */
bool wp_places_add_scope(wp_places *places, const wp_scope_record *record, wp_error *error);

/* "at solve.c:12 in step", "in step (libsolve.so)" or "in libsolve.so+0x1f3". */
wp_sentence wp_say_place(const wp_place *place);

void wp_places_release(wp_places *places);
