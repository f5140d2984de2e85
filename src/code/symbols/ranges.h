/* Finds what holds an address. libdw's own searches take time in step with the file's size. */
#pragma once

#include "base/array.h"

#include <elfutils/libdw.h>

typedef struct {
    uint64_t begin, end;
    int rank; /* among those that begin at one address, the last wins */
    const char *symbol;
    void *item;
} wp_code_range;

typedef WP_ARRAY(wp_code_range) wp_code_ranges;

/* Adds all the code of a unit or function. False for want of memory. */
bool wp_ranges_add(wp_code_ranges *list, Dwarf_Die *die, void *item);

void wp_ranges_sort(wp_code_ranges *list);

/* After sorting. NULL if none holds it. */
const wp_code_range *wp_ranges_find(const wp_code_ranges *list, uint64_t address);

/* The last that begins at or before the address, wherever it ends. */
const wp_code_range *wp_ranges_nearest(const wp_code_ranges *list, uint64_t address);
