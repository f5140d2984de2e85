#include "sources/openmp/pool.h"

#include "base/pages.h"
#include "os/segment.h"

enum { CHUNK_BYTES = 64 << 10 };

typedef struct {
    _Alignas(WP_CACHE_LINE) _Atomic size_t used;
} chunk;

static void *take_pages(size_t size)
{
    return WP_KEEPING_ERRNO(wp_segments_fit(size) ? wp_pages_take(size) : NULL);
}

/* Records point into the heap, and a program's LeakSanitizer searches no mapping unasked. */
extern void register_roots(const void *start, size_t size) __asm__("__lsan_register_root_region")
    __attribute__((weak, visibility("default")));

static void *keep(void *pages, size_t size)
{
    if (pages && register_roots)
        register_roots(pages, size);
    return pages;
}

void *wp_allocate_lines(size_t size)
{
    static _Atomic(chunk *) present;
    size = (size + WP_CACHE_LINE - 1) / WP_CACHE_LINE * WP_CACHE_LINE;
    if (size > CHUNK_BYTES / 4)
        return keep(take_pages(size), size);
    for (chunk *source = atomic_load(&present);;) {
        size_t offset = source ? atomic_fetch_add(&source->used, size) : CHUNK_BYTES;
        if (offset + size <= CHUNK_BYTES)
            return (char *)source + offset;
        chunk *fresh = take_pages(CHUNK_BYTES);
        if (!fresh)
            return NULL;
        WP_POKE(fresh->used, sizeof *fresh);
        if (atomic_compare_exchange_strong(&present, &source, fresh))
            source = keep(fresh, CHUNK_BYTES);
        else
            wp_pages_give_back(fresh, CHUNK_BYTES);
    }
}

void *wp_table_make(wp_table *table, size_t size)
{
    void *present = NULL, *made = WP_PEEK(table->is_refused) ? NULL : take_pages(size);
    if (!made)
        WP_POKE(table->is_refused, true);
    if (atomic_compare_exchange_strong(&table->memory, &present, made))
        return made;
    wp_pages_give_back(made, size);
    return present;
}

wp_block *wp_pool_refill(wp_pool *pool, size_t size)
{
    wp_block *block = atomic_exchange(&pool->returned, NULL);
    if (!block && (block = wp_allocate_lines(size)))
        block->home = pool;
    return block;
}
