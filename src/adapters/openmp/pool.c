#include "adapters/openmp/pool.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

void *wp_allocate_lines(size_t size)
{
    size = (size + WP_CACHE_LINE - 1) / WP_CACHE_LINE * WP_CACHE_LINE;
    int saved_errno = errno;
    void *memory = aligned_alloc(WP_CACHE_LINE, size);
    errno = saved_errno;
    return memory ? memset(memory, 0, size) : NULL;
}

wp_block *wp_pool_refill(wp_pool *pool, size_t size)
{
    wp_block *block = atomic_exchange(&pool->returned, NULL);
    if (!block && (block = wp_allocate_lines(size)))
        block->home = pool;
    return block;
}
