/* Text as any editor saves it. */
#pragma once

#include "base/log.h"

/*
 * Gives it with lines that end in "\n", without byte order marks, and with a blank for each
 * no-break space. The caller frees it. NULL if it is not text.
 */
char *wp_plain_text(const char *data, size_t size, wp_error *error);
