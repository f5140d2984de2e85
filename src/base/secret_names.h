/* Which names of options, variables and headers stand for a secret. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef enum {
    WP_NAME_PLAIN,
    WP_NAME_SWITCH, /* as in --no-password: the next word is not its value */
    WP_NAME_SECRET
} wp_name_kind;

/* The name may have dashes in front. It lies in a text that ends in a zero. */
wp_name_kind wp_judge_name(const char *name, size_t length);

/* Whether the text is one of the blank-separated lower-case words, in any letter case. */
bool wp_is_word_of(const char *text, size_t length, const char *words);
