/* A hash table from 64-bit keys to pointers. All zeros is an empty table. It takes no lock. */
#pragma once

#include "base/compiler.h"

typedef struct {
    uint64_t key;
    void *value; /* NULL marks a free slot */
} wp_map_slot;

typedef struct {
    wp_map_slot *slots;
    size_t capacity; /* a power of two, or 0 */
    size_t count;
} wp_map;

WP_INLINE size_t wp_map_home(const wp_map *map, uint64_t key)
{
    return (size_t)((key * UINT64_C(0x9e3779b97f4a7c15)) >> 32) & (map->capacity - 1);
}

/* The slot that holds the key, or the free one where it would go. Needs capacity. */
WP_INLINE wp_map_slot *wp_map_probe(const wp_map *map, uint64_t key)
{
    size_t index = wp_map_home(map, key);
    while (map->slots[index].value && map->slots[index].key != key)
        index = (index + 1) & (map->capacity - 1);
    return &map->slots[index];
}

WP_INLINE void *wp_map_get(const wp_map *map, uint64_t key)
{
    return map->count ? wp_map_probe(map, key)->value : NULL;
}

/* Asks the cache for what wp_map_get will read first. */
WP_INLINE void wp_map_prefetch(const wp_map *map, uint64_t key)
{
    if (map->count)
        __builtin_prefetch(&map->slots[wp_map_home(map, key)]);
}

/* Moves the entries to zeroed slots, and returns the old ones. */
wp_map_slot *wp_map_move(wp_map *map, wp_map_slot *slots, size_t capacity);
bool wp_map_grow(wp_map *map);

/* Adds or replaces. `value` must not be NULL. Only adding can fail, for want of memory. */
static inline bool wp_map_put(wp_map *map, uint64_t key, void *value)
{
    if (2 * map->count >= map->capacity && !wp_map_get(map, key) && !wp_map_grow(map))
        return false;
    wp_map_slot *slot = wp_map_probe(map, key);
    map->count += !slot->value;
    *slot = (wp_map_slot){key, value};
    return true;
}

/* Adds `size` zeroed bytes from calloc under a new key. NULL for want of memory. */
void *wp_map_add_new(wp_map *map, uint64_t key, size_t size);

/* Returns what the key stood for, or NULL. */
static inline void *wp_map_remove(wp_map *map, uint64_t key)
{
    if (!map->count)
        return NULL;
    size_t hole = (size_t)(wp_map_probe(map, key) - map->slots);
    void *value = map->slots[hole].value;
    if (!value)
        return NULL;
    /* Later entries move up into the hole, so no tombstones pile up in a long run. */
    size_t mask = map->capacity - 1;
    for (size_t i = (hole + 1) & mask; map->slots[i].value; i = (i + 1) & mask) {
        size_t from_home = (i - wp_map_home(map, map->slots[i].key)) & mask;
        if (from_home >= ((i - hole) & mask)) {
            map->slots[hole] = map->slots[i];
            hole = i;
        }
    }
    map->slots[hole].value = NULL;
    map->count--;
    return value;
}

/* Steps through the values in no particular order; start with *cursor at 0. NULL ends it. */
void *wp_map_next(const wp_map *map, size_t *cursor);

/* Empties the table, and passes each value to `release` unless that is NULL. */
void wp_map_clear(wp_map *map, void (*release)(void *));
