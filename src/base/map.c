#include "base/map.h"

#include <stdlib.h>

bool wp_map_grow(wp_map *map)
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
