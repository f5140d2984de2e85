/*
 * Values as people type them: any letter case, and blanks around them. Each parser takes the whole
 * text or fails, and none depends on the program's locale.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Cuts white space from both ends, in place. */
char *wp_trim(char *text);

/*
 * The next item of a list that commas or blanks separate, or NULL at its end. Empty items are
 * skipped. Cuts the text in place and advances `cursor`.
 */
char *wp_next_item(char **cursor);

bool wp_list_holds(const char *list, const char *separators, const char *item);

/* yes, true, on, 1 and no, false, off, 0, or y and n. */
bool wp_parse_flag(const char *text, bool *value);
bool wp_parse_integer(const char *text, int64_t *value);
/* A finite decimal number. */
bool wp_parse_number(const char *text, double *value);
/* "20ms", "1.5 s", "2min". A bare number counts `bare_unit_ns`, and is refused if that is 0. */
bool wp_parse_duration(const char *text, int64_t bare_unit_ns, int64_t *duration_ns);

/* The whole number after the first `label` in a text such as /proc has, or -1 without the label. */
int64_t wp_number_after(const char *text, const char *label);

/* Copies as much as fits, and always ends the string. */
void wp_copy_text(char *target, size_t size, const char *source);
