/* The top-level keys of the JSON report. */
#pragma once

#include "analysis/summary.h"

#include <jansson.h>

/*
 * A key has either `value` or `item`. The second form is for a list that grows with the
 * job, which is never in memory as a whole. NULL is want of memory.
 */
typedef struct {
    const char *key;
    json_t *(*value)(const wp_summary *summary);
    json_t *(*item)(const wp_summary *summary, size_t index);
    size_t count_at, known_at; /* where a wp_summary has the list's length, and any has_ flag */
} wp_json_section;

extern const wp_json_section wp_json_sections[];
extern const size_t wp_json_section_count;

/* The length of a list, or -1 if it is null. */
ptrdiff_t wp_json_count(const wp_summary *summary, const wp_json_section *section);

json_t *wp_json_run(const wp_summary *summary);
