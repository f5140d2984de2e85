/* Filling and sorting a WP_ARRAY. */
#pragma once

#include "base/array.h"
#include "base/map.h"

#include <stdlib.h>

/* Adds a copy of a value, and gives where it lies. NULL for want of memory. */
#define WP_ADD_COPY(array, ...)                                                                    \
    ({                                                                                             \
        __typeof__(*(array).items) value_ = (__VA_ARGS__), *added_ = WP_ARRAY_ADD(array);          \
        added_ ? (*added_ = value_, added_) : NULL;                                                \
    })

/* Adds a zeroed item of `size` bytes, which the map owns, to it and to an array of pointers. */
#define WP_ADD_KEYED(array, map, key, size)                                                        \
    ({                                                                                             \
        void *item_ = wp_new_in_map(map, key, size);                                               \
        !item_ || WP_ADD_COPY(array, item_) ? item_ : NULL;                                        \
    })

static inline void *wp_new_in_map(wp_map *map, uint64_t key, size_t size)
{
    void *item = calloc(1, size);
    if (item && wp_map_put(map, key, item))
        return item;
    free(item);
    return NULL;
}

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
