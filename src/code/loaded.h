/* The file of the program or library that holds an address of this process. */
#pragma once

#include "code/module.h"

#include <limits.h>

typedef struct {
    uint64_t address; /* as the file has it */
    char build_id[WP_BUILD_ID_SIZE];
    char path[PATH_MAX];
} wp_loaded_file;

bool wp_loaded_file_at(const void *address, wp_loaded_file *file);

/* Tells one build of a path from the next. Without a build id, that takes a look at the file. */
uint64_t wp_file_stamp(const char *path, const char *build_id);
