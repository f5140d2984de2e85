/* One name, with as much of it left out as a width demands. */
#pragma once

#include "output/layout/name_worth.h"

typedef struct {
    const char *name;
    wp_glyph *glyphs;
    int count, columns;
    int least_worth; /* of a glyph that is kept */
} wp_cut_name;

/* The name is printable text, and must outlast `cut`. False for want of memory. */
bool wp_cut_name_make(wp_cut_name *cut, const char *name, int columns);

/* Keeps the word in which it differs, if it could be taken for `other`. True if that is new. */
bool wp_cut_name_tell_from(wp_cut_name *cut, const char *other);

/* To be freed. NULL for want of memory. */
char *wp_cut_name_text(const wp_cut_name *cut);

void wp_cut_name_release(wp_cut_name *cut);
