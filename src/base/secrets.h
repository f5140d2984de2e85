/*
 * Writes stars over the passwords, tokens and keys in a command, in place; docs/results.md says
 * which. Text that is cut short anywhere is still hidden as far as it goes.
 */
#pragma once

#include "base/log.h"

/* `words` is `size` bytes of arguments, each ending with a zero byte. They become one line. */
void wp_join_without_secrets(char *words, size_t size);

/* For a line in which only blanks and quotes tell the words apart. */
void wp_hide_secrets(char *line);

/* A copy of one argument, for a message or a name. */
wp_error wp_without_secrets(const char *text);
