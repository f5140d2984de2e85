/* The function profile of a run, summed over its threads and ranks. */
#pragma once

#include "analysis/parts/places.h"

typedef struct {
    const wp_place *place;
    double calls, inclusive_seconds, exclusive_seconds, inclusive_j, exclusive_j;
    /* The exclusive time is useful or waiting. Idle workers' time comes on top. */
    double useful_seconds, waiting_seconds, idle_seconds, useful_j, waiting_j, idle_j;
    int64_t marks; /* WP_FUNCTION_*, of any rank */
} wp_function_summary;

/* All zeros is empty. */
typedef struct {
    WP_ARRAY(wp_function_summary *) list; /* the costliest first, after wp_functions_finish */
    size_t short_count, excluded_count;
    bool lacks_waiting; /* only the exclusive figures are known, and give the order */

    /* Private. */
    wp_map by_place;
} wp_functions;

/* False for want of memory. */
bool wp_functions_add(wp_functions *functions, wp_places *places, const wp_function_record *record);
void wp_functions_finish(wp_functions *functions, bool has_useful);
void wp_functions_release(wp_functions *functions);

static inline bool wp_functions_have(const wp_functions *functions, const wp_place *place)
{
    return wp_map_get(&functions->by_place, (uintptr_t)place);
}

static inline bool wp_function_was_filtered(const wp_function_summary *function)
{
    return function->marks & (WP_FUNCTION_SHORT | WP_FUNCTION_EXCLUDED);
}

/* Its name or, failing that, "libsolve.so+0x1f0" in `spare`. */
const char *wp_function_name(const wp_function_summary *function, wp_sentence *spare);

/* Says which filtered functions still call their hooks, and why. Empty if none does. */
wp_sentence wp_say_remaining_hooks(const wp_functions *functions);
