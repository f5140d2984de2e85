/* Sorted arrays, and arrays that a map indexes. */
#pragma once

#include "base/array.h"
#include "base/hash.h"
#include "base/map.h"

#include <stdlib.h>

/* Adds a zeroed item of `size` bytes, which the map owns, to it and to an array of pointers. */
#define WP_ADD_KEYED(array, map, key, size)                                                        \
    ({                                                                                             \
        void *item_ = wp_map_add_new(map, key, size);                                              \
        !item_ || WP_ADD_COPY(array, item_) ? item_ : NULL;                                        \
    })

/* One key for three numbers or addresses. A million keys have two equal ones once in 10^7. */
static inline uint64_t wp_joint_key(uint64_t first, uint64_t second, uint64_t third)
{
    return wp_hash_word(wp_hash_word(wp_hash_word(WP_HASH_SEED, first), second), third);
}

/* For a map that leads to the items of an array, which may move. SIZE_MAX is none. */
static inline size_t wp_index_get(const wp_map *map, uint64_t key)
{
    return (uintptr_t)wp_map_get(map, key) - 1;
}

static inline bool wp_index_put(wp_map *map, uint64_t key, size_t index)
{
    return wp_map_put(map, key, (void *)(index + 1));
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
