#include "sources/mpi/transport/local_queue.h"

typedef struct {
    wp_node_times times;
    _Alignas(WP_CACHE_LINE) _Atomic wp_offset first_chunks[];
} queue_table;

wp_segment *wp_local_queues_create(size_t ranks)
{
    size_t root_size = sizeof(queue_table) + ranks * ranks * sizeof(wp_offset);
    size_t chunks = WP_MIN(((size_t)64 << 20) + ranks * ((size_t)2 << 20), (size_t)2 << 30);
    wp_segment *segment = wp_segment_create(root_size + wp_segment_fair_size(chunks, 1), true);
    if (segment)
        wp_segment_allocate(segment, root_size);
    return segment;
}

wp_local_queue wp_local_queue_open(wp_segment *segment, size_t ranks, size_t from, size_t to)
{
    queue_table *root = wp_segment_at(segment, WP_SEGMENT_ROOT);
    return (wp_local_queue){.segment = segment,
                            .first_chunk = &root->first_chunks[to * ranks + from]};
}

wp_node_times *wp_local_queues_times(wp_segment *segment)
{
    return &((queue_table *)wp_segment_at(segment, WP_SEGMENT_ROOT))->times;
}

/* Puts a new chunk behind `link`. The first of a ring leads back to itself. */
static WP_COLD wp_queue_chunk *add_chunk(wp_segment *segment, _Atomic wp_offset *link)
{
    wp_offset offset = wp_segment_allocate(segment, sizeof(wp_queue_chunk));
    wp_queue_chunk *chunk = wp_segment_at(segment, offset);
    if (chunk) {
        wp_offset next = WP_PEEK(*link);
        WP_POKE(chunk->next, next ? next : offset);
        atomic_store_explicit(link, offset, memory_order_release);
    }
    return chunk;
}

static wp_queue_chunk *next_free_chunk(wp_local_queue *queue)
{
    wp_queue_chunk *next = wp_segment_at(queue->segment, WP_PEEK(queue->chunk->next));
    if (!atomic_load_explicit(&next->drained, memory_order_acquire))
        return add_chunk(queue->segment, &queue->chunk->next);
    WP_POKE(next->drained, false);
    return next;
}

bool wp_local_queue_put(wp_local_queue *queue, const wp_chain_message *message)
{
    if (WP_UNLIKELY(!queue->chunk) &&
        !(queue->chunk = add_chunk(queue->segment, queue->first_chunk)))
        return false;
    wp_queue_slot *slot = &queue->chunk->slots[queue->index];
    /* The reader follows the link as soon as it has the last slot, so the link is settled first. */
    if (WP_UNLIKELY(queue->index == WP_CHUNK_SLOTS - 1)) {
        wp_queue_chunk *next = next_free_chunk(queue);
        if (!next)
            return false;
        queue->chunk = next;
        queue->index = 0;
    } else {
        queue->index++;
    }
    slot->message = *message;
    atomic_store_explicit(&slot->number, ++queue->count, memory_order_release);
    /* The reader has had these lines, and a store that waits for them would hold up the message. */
    for (size_t at = 0; at < sizeof *slot; at += WP_CACHE_LINE)
        wp_prefetch_for_writing((char *)&queue->chunk->slots[queue->index] + at);
    return true;
}

bool wp_local_queue_get(wp_local_queue *queue, wp_chain_message *message)
{
    if (WP_UNLIKELY(!queue->chunk) &&
        !(queue->chunk = wp_segment_at(queue->segment, atomic_load(queue->first_chunk))))
        return false;
    wp_queue_slot *slot = &queue->chunk->slots[queue->index];
    if (atomic_load_explicit(&slot->number, memory_order_acquire) != queue->count + 1)
        return false;
    *message = slot->message;
    queue->count++;
    if (WP_UNLIKELY(++queue->index == WP_CHUNK_SLOTS)) {
        wp_queue_chunk *finished = queue->chunk;
        queue->chunk = wp_segment_at(queue->segment, WP_PEEK(finished->next));
        queue->index = 0;
        atomic_store_explicit(&finished->drained, true, memory_order_release);
    }
    return true;
}
