/* Where EE-CPT's text goes: to "stdout", which an empty path also means, "stderr" or a file. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

typedef void wp_eecpt_printer(FILE *stream, const void *context);

bool wp_eecpt_is_stream(const char *path);

/* Writes what `print` prints, in one piece, over what a file held. A failure shows in errno. */
bool wp_eecpt_print(const char *path, wp_eecpt_printer *print, const void *context);
