#include "output/layout/cut_name.h"

#include "analysis/parts/words.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static const char ellipsis[] = "...";
enum { ELLIPSIS_COLUMNS = sizeof ellipsis - 1 };

/* A stretch of the name that is shown, or one that the ellipsis stands for. */
typedef struct {
    const char *text;
    size_t bytes;
    int columns;
    bool is_gap;
} piece;

static piece next_run(const wp_cut_name *cut, int *index)
{
    const wp_glyph *glyph = &cut->glyphs[*index];
    bool is_dropped = glyph->worth < cut->least_worth;
    piece run = {glyph->text};
    for (; *index < cut->count && (glyph->worth < cut->least_worth) == is_dropped; ++*index) {
        run.bytes += (size_t)glyph->bytes;
        run.columns += glyph++->columns;
    }
    run.is_gap = is_dropped && run.columns > ELLIPSIS_COLUMNS;
    return run;
}

static piece next_piece(const wp_cut_name *cut, int *index)
{
    piece whole = next_run(cut, index);
    for (int ahead = *index; !whole.is_gap && ahead < cut->count; *index = ahead) {
        piece more = next_run(cut, &ahead);
        if (more.is_gap)
            break;
        whole.bytes += more.bytes;
        whole.columns += more.columns;
    }
    return whole;
}

static int width_of(const wp_cut_name *cut)
{
    int columns = 0;
    for (int index = 0; index < cut->count;) {
        piece part = next_run(cut, &index);
        columns += part.is_gap ? ELLIPSIS_COLUMNS : part.columns;
    }
    return columns;
}

/* Dropping more never widens it, so the least that must go can be found by halving. */
static void fit(wp_cut_name *cut)
{
    int low = 0, high = INT_MAX;
    while (low < high) {
        cut->least_worth = low + (high - low) / 2;
        if (width_of(cut) <= cut->columns)
            high = cut->least_worth;
        else
            low = cut->least_worth + 1;
    }
    cut->least_worth = low;
}

bool wp_cut_name_make(wp_cut_name *cut, const char *name, int columns)
{
    *cut = (wp_cut_name){name, calloc(strlen(name) + 1, sizeof(wp_glyph)), .columns = columns};
    if (!cut->glyphs)
        return false;
    for (const char *next = name; *next;) {
        wp_character character = wp_first_character(next);
        if (character.columns || !cut->count)
            cut->glyphs[cut->count++].text = next;
        cut->glyphs[cut->count - 1].bytes += character.bytes;
        cut->glyphs[cut->count - 1].columns += character.columns;
        next += character.bytes;
    }
    if (width_of(cut) > columns) {
        wp_weigh_name(cut->glyphs, cut->count);
        fit(cut);
    }
    return true;
}

/* As a shell would match it, with a star for each gap. */
static bool could_stand_for(const wp_cut_name *cut, const char *other)
{
    const char *end = other + strlen(other);
    bool is_after_gap = false;
    for (int index = 0; other && index < cut->count;) {
        piece part = next_piece(cut, &index);
        size_t left = (size_t)(end - other);
        if (!part.is_gap) {
            if (part.bytes > left)
                return false;
            const char *from = is_after_gap && index == cut->count ? end - part.bytes : other;
            other = memmem(from, is_after_gap ? (size_t)(end - from) : part.bytes, part.text,
                           part.bytes);
            other = other ? other + part.bytes : NULL;
        }
        is_after_gap = part.is_gap;
    }
    return other && (is_after_gap || other == end);
}

static int first_difference(const wp_cut_name *cut, const char *other)
{
    int index = 0;
    for (const wp_glyph *glyph = cut->glyphs;
         index + 1 < cut->count && strncmp(glyph->text, other, (size_t)glyph->bytes) == 0; index++)
        other += glyph++->bytes;
    return index;
}

bool wp_cut_name_tell_from(wp_cut_name *cut, const char *other)
{
    /* After so many equal characters, a reader looks for the first that differs. */
    enum { ALIKE_START = 12 };
    if (!cut->least_worth || strcmp(cut->name, other) == 0)
        return false;
    int difference = first_difference(cut, other);
    if ((difference < ALIKE_START && !could_stand_for(cut, other)) ||
        !wp_stress_word(cut->glyphs, cut->count, difference))
        return false;
    fit(cut);
    return true;
}

char *wp_cut_name_text(const wp_cut_name *cut)
{
    /* An ellipsis stands for more columns than its own, and so for no fewer bytes. */
    char *text = malloc(strlen(cut->name) + 1), *end = text;
    if (!text)
        return NULL;
    for (int index = 0; index < cut->count;) {
        piece part = next_piece(cut, &index);
        end = part.is_gap ? stpcpy(end, ellipsis) : mempcpy(end, part.text, part.bytes);
    }
    *end = '\0';
    return text;
}

void wp_cut_name_release(wp_cut_name *cut)
{
    free(cut->glyphs);
}
