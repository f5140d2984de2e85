#include "sources/mpi/transport/shared_chains.h"

#include "base/hash.h"

#include <sched.h>

enum { ROW_COUNT = 2048, ROW_LENGTH = 9 };

typedef struct {
    uint64_t key; /* 0 in a free one */
    wp_chain chain;
} keyed_chain;

typedef struct {
    _Alignas(WP_CACHE_LINE) _Atomic bool busy;
    keyed_chain entries[ROW_LENGTH];
} row;

wp_segment *wp_shared_chains_create(void)
{
    wp_segment *segment = wp_segment_create(WP_SEGMENT_ROOT + ROW_COUNT * sizeof(row), true);
    if (segment)
        wp_segment_allocate(segment, ROW_COUNT * sizeof(row));
    return segment;
}

static row *take_row(wp_segment *segment, uint64_t key)
{
    row *rows = wp_segment_at(segment, WP_SEGMENT_ROOT);
    row *taken = &rows[wp_hash_word(WP_HASH_SEED, key) % ROW_COUNT];
    while (atomic_exchange_explicit(&taken->busy, true, memory_order_acquire))
        sched_yield();
    return taken;
}

static void release_row(row *taken)
{
    atomic_store_explicit(&taken->busy, false, memory_order_release);
}

static keyed_chain *find(row *taken, uint64_t key)
{
    for (int i = 0; i < ROW_LENGTH; i++)
        if (taken->entries[i].key == key)
            return &taken->entries[i];
    return NULL;
}

bool wp_shared_chain_merge(wp_segment *segment, uint64_t key, const wp_chain *chain)
{
    row *taken = take_row(segment, key);
    keyed_chain *entry = find(taken, key);
    if (entry)
        wp_chain_merge(&entry->chain, chain);
    else if ((entry = find(taken, 0)))
        *entry = (keyed_chain){key, *chain};
    release_row(taken);
    return entry != NULL;
}

bool wp_shared_chain_read(wp_segment *segment, uint64_t key, wp_chain *chain)
{
    row *taken = take_row(segment, key);
    const keyed_chain *entry = find(taken, key);
    if (entry)
        *chain = entry->chain;
    release_row(taken);
    return entry != NULL;
}

void wp_shared_chain_remove(wp_segment *segment, uint64_t key)
{
    row *taken = take_row(segment, key);
    keyed_chain *entry = find(taken, key);
    if (entry)
        *entry = (keyed_chain){0};
    release_row(taken);
}
