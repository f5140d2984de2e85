/* The program or library that holds an address of this process. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uintptr_t base;    /* what the loader has added to the file's addresses */
    char build_id[65]; /* in hexadecimal; empty if it has none */
    char path[PATH_MAX];
} wp_loaded_file;

bool wp_loaded_file_at(const void *address, wp_loaded_file *file);
