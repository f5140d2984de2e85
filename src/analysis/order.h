/* Sorting a WP_ARRAY. */
#pragma once

#include <stdlib.h>

#define WP_ORDER(a, b) (((a) > (b)) - ((a) < (b)))
#define WP_SORT(array, compare)                                                                    \
    wp_sort((array).items, (array).count, sizeof(__typeof__(*(array).items)), compare)

/* An empty array has no items, and qsort may not be given NULL. */
static inline void wp_sort(void *items, size_t count, size_t size,
                           int (*compare)(const void *, const void *))
{
    if (count)
        qsort(items, count, size, compare);
}
