/* Makes text that came from a user, a program or a file safe to pass on. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef enum {
    WP_TEXT_VALID,    /* valid UTF-8 */
    WP_TEXT_PRINTABLE /* and nothing that a terminal would obey, line ends included */
} wp_text_level;

/*
 * A copy in which a byte that is not UTF-8 is spelled as \xe4, so that names stay apart. U+FFFD
 * stands for whatever else falls short of `level`. NULL for want of memory.
 */
char *wp_safe_text(const char *text, wp_text_level level);

/* Turns each such spelling back into its byte. */
void wp_restore_bytes(char *text);

static inline bool wp_continues_character(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

/* How many of the first `bytes` of UTF-8 to keep, so that no character is cut. */
size_t wp_whole_characters(const char *text, size_t bytes);
