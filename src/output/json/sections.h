/* The top-level keys of the JSON report. */
#pragma once

#include "analysis/summary.h"

#include <jansson.h>

/*
 * A key has either `value` or `count` and `item`. The second form is for a list that grows with the
 * job, which is never in memory as a whole; a count of -1 makes it null. NULL is want of memory.
 */
typedef struct {
    const char *key;
    json_t *(*value)(const wp_summary *summary);
    ptrdiff_t (*count)(const wp_summary *summary);
    json_t *(*item)(const wp_summary *summary, size_t index);
} wp_json_section;

extern const wp_json_section wp_json_sections[];
extern const size_t wp_json_section_count;
