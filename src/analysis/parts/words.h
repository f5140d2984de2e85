/* Figures and sentences for people, and their layout on a screen. */
#pragma once

#include "base/compiler.h"

#include <stdio.h>

/* The width of text, until a command has chosen another (output/layout/screen.h). */
enum { WP_SCREEN_COLUMNS = 80 };
int wp_screen_columns(void);
void wp_set_screen_columns(int columns);

/* Returned by value, so that several fit in one printf. */
typedef struct {
    char text[32];
} wp_figure;

wp_figure wp_say_figure(const char *format, ...) WP_PRINTF(1);

/* At least three significant digits, with a unit that suits the size. */
wp_figure wp_say_seconds(double seconds);
wp_figure wp_say_amount(double amount, const char *unit);
wp_figure wp_say_bytes(double bytes); /* a few are given whole */

/* A bound must stay true as it is printed: "at least" rounds down, and "up to" rounds up. */
typedef enum { WP_ROUND_NEAREST, WP_ROUND_DOWN, WP_ROUND_UP } wp_rounding;

static inline wp_rounding wp_down_if(bool at_least)
{
    return at_least ? WP_ROUND_DOWN : WP_ROUND_NEAREST;
}

/* The value that "%.*f" then prints as it is. */
double wp_round(double value, int decimals, wp_rounding rounding);

wp_figure wp_say_rounded_seconds(double seconds, wp_rounding rounding);
wp_figure wp_say_rounded_amount(double amount, const char *unit, wp_rounding rounding);
wp_figure wp_say_rounded_bytes(double bytes, wp_rounding rounding);

/* All zeros is an empty sentence. What does not fit is dropped. */
typedef struct {
    char text[1024];
} wp_sentence;

/* Makes what it adds valid UTF-8. A precision counts bytes, so it is no way to cut a name. */
void wp_say(wp_sentence *sentence, const char *format, ...) WP_PRINTF(2);

/* The text in at most so many bytes, with "..." for its middle if need be. */
wp_sentence wp_say_within(const char *text, size_t bytes);

static inline const char *wp_plural(size_t count)
{
    return count == 1 ? "" : "s";
}

typedef struct {
    int bytes, columns;
} wp_character;

/* Of UTF-8, as a terminal shows it: an ideograph takes two columns, and a combining mark none. */
wp_character wp_first_character(const char *text);
int wp_text_columns(const char *text);

/*
 * The rest take any text, and print it safely. A paragraph starts with `lead`, and its later
 * lines are indented as far. A word is never split, so that a path can be copied.
 */
void wp_print_paragraph(FILE *stream, const char *lead, const char *text);

/* An empty line, and one across the screen with a title of our own in it. */
void wp_print_rule(FILE *stream, const char *title);

/* Cuts the text to `columns` with "...". Returns how many of them it left unused. */
int wp_print_within(FILE *stream, const char *text, int columns);

/* The same after an indent, and padded to `columns` in all. */
void wp_print_cell(FILE *stream, const char *text, int columns);
