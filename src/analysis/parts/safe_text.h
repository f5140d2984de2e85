/* Makes text that came from a user, a program or a file safe to pass on. */
#pragma once

typedef enum {
    WP_TEXT_VALID,    /* valid UTF-8 */
    WP_TEXT_PRINTABLE /* and nothing that a terminal would obey, line ends included */
} wp_text_level;

/* A copy in which U+FFFD stands for whatever falls short of `level`. NULL for want of memory. */
char *wp_safe_text(const char *text, wp_text_level level);
