/*
 * Blocks of one size, which one thread takes and any thread gives back. It grows to the most that
 * were ever out at once, and never shrinks. All zeros is an empty pool.
 */
#pragma once

#include "base/compiler.h"

#include <errno.h>

/* For whatever may allocate inside a construct, after which the program may read errno. */
#define WP_KEEPING_ERRNO(expression)                                                               \
    ({                                                                                             \
        int saved_errno = errno;                                                                   \
        __auto_type value = (expression);                                                          \
        errno = saved_errno;                                                                       \
        value;                                                                                     \
    })

/* Begins every block. */
typedef struct wp_block {
    struct wp_block *next;
    struct wp_pool *home;
} wp_block;

typedef struct wp_pool {
    wp_block *spare;
    _Alignas(WP_CACHE_LINE) _Atomic(wp_block *) returned; /* by other threads */
} wp_pool;

/* Zeroed whole cache lines for good, or NULL. Leaves errno and malloc alone. */
void *wp_allocate_lines(size_t size);

/* A large table that is mapped when it is first needed. All zeros is one that has not been. */
typedef struct {
    _Atomic(void *) memory;
    atomic_bool is_refused;
} wp_table;

WP_COLD void *wp_table_make(wp_table *table, size_t size);

/* Zeroed at first. NULL if the program may need the room. */
WP_INLINE void *wp_table_memory(wp_table *table, size_t size)
{
    void *memory = atomic_load_explicit(&table->memory, memory_order_acquire);
    return WP_LIKELY(memory) ? memory : wp_table_make(table, size);
}

wp_block *wp_pool_refill(wp_pool *pool, size_t size);

/* A new block is zeroed, and a used one is as it was given back. NULL for want of memory. */
WP_INLINE void *wp_pool_take(wp_pool *pool, size_t size)
{
    wp_block *block = WP_LIKELY(pool->spare) ? pool->spare : wp_pool_refill(pool, size);
    if (block)
        pool->spare = block->next;
    return block;
}

/* `own` is the calling thread's pool for blocks of this size. */
WP_INLINE void wp_pool_give(wp_pool *own, wp_block *block)
{
    if (block->home == own) {
        block->next = own->spare;
        own->spare = block;
        return;
    }
    block->next = WP_PEEK(block->home->returned);
    while (!atomic_compare_exchange_weak(&block->home->returned, &block->next, block))
        continue;
}
