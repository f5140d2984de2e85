#include "base/map.h"

#include <stdlib.h>

wp_map_slot *wp_map_move(wp_map *map, wp_map_slot *slots, size_t capacity)
{
    wp_map old = *map, larger = {slots, capacity, map->count};
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].value)
            *wp_map_probe(&larger, old.slots[i].key) = old.slots[i];
    *map = larger;
    return old.slots;
}

bool wp_map_grow(wp_map *map)
{
    size_t capacity = map->capacity ? 2 * map->capacity : 16;
    wp_map_slot *slots = calloc(capacity, sizeof *slots);
    if (slots)
        free(wp_map_move(map, slots, capacity));
    return slots;
}

void *wp_map_add_new(wp_map *map, uint64_t key, size_t size)
{
    void *item = calloc(1, size);
    if (item && wp_map_put(map, key, item))
        return item;
    free(item);
    return NULL;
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
