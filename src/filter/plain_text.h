/* Text as any editor saves it. */
#pragma once

#include "base/log.h"

/*
 * Gives it as UTF-8 with lines that end in "\n", without byte order marks, and with a blank for
 * each no-break space. It may be UTF-8 or UTF-16. The caller frees it. NULL if it is no such text.
 */
char *wp_plain_text(const char *data, size_t size, wp_error *error);
