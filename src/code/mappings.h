/* The files that this process has mapped, as the kernel lists them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uintptr_t start, end;
    bool is_code;
    const char *path;
} wp_mapping;

/* Whether `matches` accepts one. It allocates nothing, so a hook may call it from within malloc. */
bool wp_find_mapping(bool (*matches)(const wp_mapping *mapping, void *context), void *context);
