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

bool wp_paged_map_put(wp_map *map, uint64_t key, void *value)
{
    if (2 * map->count >= map->capacity) {
        size_t size = map->capacity * sizeof *map->slots, larger = WP_MAX(2 * size, FIRST_BYTES);
        wp_map_slot *slots = wp_pages_take(larger);
        if (!slots)
            return false;
        wp_pages_give_back(wp_map_move(map, slots, larger / sizeof *slots), size);
    }
    return wp_map_put(map, key, value);
}
