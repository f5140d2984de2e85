/* Sorted arrays, and arrays that a map indexes. */
#pragma once

#include "base/array.h"
#include "base/map.h"

#include <stdlib.h>

/* Adds a zeroed item of `size` bytes, which the map owns, to it and to an array of pointers. */
#define WP_ADD_KEYED(array, map, key, size)                                                        \
    ({                                                                                             \
        void *item_ = wp_map_add_new(map, key, size);                                              \
        !item_ || WP_ADD_COPY(array, item_) ? item_ : NULL;                                        \
    })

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
