#include "code/symbols/ranges.h"

#include <stdlib.h>
#include <string.h>

bool wp_ranges_add(wp_code_ranges *list, Dwarf_Die *die, void *item)
{
    Dwarf_Addr base, low, high;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &low, &high)) > 0;)
        /* The linker leaves the code that it has dropped at address 0. */
        if (low && low < high && !WP_ARRAY_PUSH(*list, (wp_code_range){low, high, .item = item}))
            return false;
    return true;
}

static int in_order(const void *a, const void *b)
{
    const wp_code_range *left = a, *right = b;
    if (left->begin != right->begin)
        return left->begin < right->begin ? -1 : 1;
    if (left->rank != right->rank || !left->symbol)
        return left->rank - right->rank;
    return strcmp(left->symbol, right->symbol);
}

void wp_ranges_sort(wp_code_ranges *list)
{
    if (list->count)
        qsort(list->items, list->count, sizeof(wp_code_range), in_order);
}

const wp_code_range *wp_ranges_nearest(const wp_code_ranges *list, uint64_t address)
{
    size_t low = 0, high = list->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (list->items[middle].begin <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &list->items[low - 1] : NULL;
}

const wp_code_range *wp_ranges_find(const wp_code_ranges *list, uint64_t address)
{
    const wp_code_range *nearest = wp_ranges_nearest(list, address);
    return nearest && address < nearest->end ? nearest : NULL;
}
