/* Keeps each distinct text once, as valid UTF-8, so that equal texts are equal pointers. */
#pragma once

#include "base/map.h"

/* All zeros is an empty table. */
typedef struct {
    wp_map texts;
} wp_names;

/* The copy lasts until wp_names_release. NULL for want of memory. */
const char *wp_names_keep(wp_names *names, const char *text);
void wp_names_release(wp_names *names);

/* For a wp_map whose keys are kept texts. */
static inline uint64_t wp_name_key(const char *kept)
{
    return (uintptr_t)kept;
}
