/* Which characters of a name a reader needs most. Those of least worth are left out first. */
#pragma once

#include "base/compiler.h"

/* A character, with any marks that combine with it. */
typedef struct {
    const char *text;
    int bytes, columns;
    int worth;
} wp_glyph;

/*
 * Sets each worth. Parameters go first, then arguments of templates, then outer scopes, Fortran's
 * modules and directories, then the middle of the longest words, and last the middle of the whole.
 */
void wp_weigh_name(wp_glyph *glyphs, int count);

/* Puts the word around one glyph above all the rest. False if it was there already. */
bool wp_stress_word(wp_glyph *glyphs, int count, int index);
