#include "base/map.h"

#include <stdlib.h>

static bool grow(wp_map *map)
{
    wp_map larger = {.capacity = map->capacity ? 2 * map->capacity : 16, .count = map->count};
    larger.slots = calloc(larger.capacity, sizeof *larger.slots);
    if (!larger.slots)
        return false;
    for (size_t i = 0; i < map->capacity; i++)
        if (map->slots[i].value)
            *wp_map_probe(&larger, map->slots[i].key) = map->slots[i];
    free(map->slots);
    *map = larger;
    return true;
}

bool wp_map_put(wp_map *map, uint64_t key, void *value)
{
    if (2 * map->count >= map->capacity && !wp_map_get(map, key) && !grow(map))
        return false;
    wp_map_slot *slot = wp_map_probe(map, key);
    map->count += !slot->value;
    *slot = (wp_map_slot){key, value};
    return true;
}

void *wp_map_remove(wp_map *map, uint64_t key)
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

void *wp_map_next(const wp_map *map, size_t *cursor)
{
    while (*cursor < map->capacity) {
        void *value = map->slots[(*cursor)++].value;
        if (value)
            return value;
    }
    return NULL;
}

void wp_map_clear(wp_map *map, void (*release)(void *))
{
    size_t cursor = 0;
    for (void *value; release && (value = wp_map_next(map, &cursor));)
        release(value);
    free(map->slots);
    *map = (wp_map){0};
}
