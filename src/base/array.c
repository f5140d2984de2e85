#include "base/array.h"

#include <stdlib.h>
#include <string.h>

void *wp_array_add(void *items_pointer, size_t *count, size_t *capacity, size_t item_size)
{
    char *items;
    memcpy(&items, items_pointer, sizeof items);
    if (*count == *capacity) {
        size_t larger = *capacity ? 2 * *capacity : 8;
        items = reallocarray(items, larger, item_size);
        if (!items)
            return NULL;
        memcpy(items_pointer, &items, sizeof items);
        *capacity = larger;
    }
    return memset(items + (*count)++ * item_size, 0, item_size);
}
