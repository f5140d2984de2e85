#include "base/pages.h"

#include <string.h>
#include <sys/mman.h>

enum { FIRST_BYTES = 4096 };

void *wp_pages_take(size_t size)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

void wp_pages_give_back(void *pages, size_t size)
{
    if (pages)
        munmap(pages, size);
}

void *wp_paged_add(void *items_pointer, size_t *count, size_t *capacity, size_t item_size)
{
    char *items;
    memcpy(&items, items_pointer, sizeof items);
    if (*count == *capacity) {
        size_t wanted = WP_MAX(2 * *capacity, WP_MAX(FIRST_BYTES / item_size, 1));
        char *moved = wp_pages_take(wanted * item_size);
        if (!moved)
            return NULL;
        if (items)
            memcpy(moved, items, *count * item_size);
        wp_pages_give_back(items, *capacity * item_size);
        items = moved;
        memcpy(items_pointer, &items, sizeof items);
        *capacity = wanted;
    }
    return memset(items + (*count)++ * item_size, 0, item_size);
}

static bool grow(wp_map *map)
{
    wp_map larger = {.capacity = WP_MAX(2 * map->capacity, FIRST_BYTES / sizeof(wp_map_slot)),
                     .count = map->count};
    if (!(larger.slots = wp_pages_take(larger.capacity * sizeof(wp_map_slot))))
        return false;
    for (size_t i = 0; i < map->capacity; i++)
        if (map->slots[i].value)
            *wp_map_probe(&larger, map->slots[i].key) = map->slots[i];
    wp_pages_give_back(map->slots, map->capacity * sizeof(wp_map_slot));
    *map = larger;
    return true;
}

bool wp_paged_map_put(wp_map *map, uint64_t key, void *value)
{
    if (2 * map->count >= map->capacity && !grow(map))
        return false;
    wp_map_slot *slot = wp_map_probe(map, key);
    map->count += !slot->value;
    *slot = (wp_map_slot){key, value};
    return true;
}
