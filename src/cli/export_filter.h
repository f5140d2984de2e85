/* wattpath export --scorep-filter */
#pragma once

#include "base/log.h"

/* `path` must not exist; "-" is standard output. */
bool wp_export_filter(const char *path, const char *directory, wp_error *error);
