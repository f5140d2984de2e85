/*
 * Arrays and maps in memory straight from the kernel. A hook cannot use malloc: it may run in a
 * signal handler, or inside the program's own allocator. And a thread's first call of malloc or
 * free reserves 64 MiB of address space, which the program may need under `ulimit -v`.
 */
#pragma once

#include "base/array.h"
#include "base/map.h"

/* Zeroed memory, or NULL. */
void *wp_pages_take(size_t size);
void wp_pages_give_back(void *pages, size_t size);

/* WP_ARRAY_ADD and WP_ARRAY_PUSH for an array that WP_PAGED_RELEASE releases. */
#define WP_PAGED_ADD(array)                                                                        \
    ((__typeof__((array).items))wp_paged_add(&(array).items, &(array).count, &(array).capacity,    \
                                             sizeof(__typeof__(*(array).items))))
#define WP_PAGED_PUSH(array, ...) WP_FILL(WP_PAGED_ADD(array), __VA_ARGS__)
#define WP_PAGED_RELEASE(array)                                                                    \
    wp_pages_give_back((array).items, (array).capacity * sizeof(__typeof__(*(array).items)))

void *wp_paged_add(void *items_pointer, size_t *count, size_t *capacity, size_t item_size);

/* wp_map_put for a map that is never cleared. */
bool wp_paged_map_put(wp_map *map, uint64_t key, void *value);
