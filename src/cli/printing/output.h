/* A file that a command writes. It never replaces one, and leaves none behind that is not whole. */
#pragma once

#include "base/log.h"

#include <jansson.h>
#include <stdio.h>

typedef bool wp_output_writer(FILE *stream, const void *context, wp_error *error);

/* "-" is standard output. */
bool wp_write_output(const char *path, wp_output_writer *write, const void *context,
                     wp_error *error);

/* Takes over `data`, which is NULL for want of memory. */
bool wp_write_json(FILE *stream, json_t *data, wp_error *error);
