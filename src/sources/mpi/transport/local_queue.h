/*
 * Carries chains between the ranks of a node: one queue in shared memory for each pair that talks.
 * Neither end ever waits. A queue is a ring of chunks that grows to hold what is in flight at
 * once. Each end belongs to one thread at a time.
 */
#pragma once

#include "ledger/chain.h"
#include "os/segment.h"

/* A chain on its way to a rank that waits for a message or a collective. */
typedef struct {
    uint64_t key; /* says for which */
    int64_t window_ns, entered_ns;
    uint32_t number, reply;
    uint8_t counter, marks;
    bool is_announcement;
    wp_chain chain;
} wp_chain_message;

typedef struct {
    _Alignas(WP_CACHE_LINE) _Atomic uint32_t number; /* of the message in it, counting from 1 */
    wp_chain_message message;
} wp_queue_slot;

enum { WP_CHUNK_SLOTS = 15 };

typedef struct {
    _Atomic wp_offset next;
    _Atomic bool drained;
    wp_queue_slot slots[WP_CHUNK_SLOTS];
} wp_queue_chunk;

/* Either end of one queue. */
typedef struct {
    wp_segment *segment;
    _Atomic wp_offset *first_chunk; /* 0 until there is one */
    wp_queue_chunk *chunk;
    uint32_t index, count;
} wp_local_queue;

/* The memory for all queues among `ranks` processes, or NULL with errno set. */
wp_segment *wp_local_queues_create(size_t ranks);

/* `from` and `to` number the processes of the node. */
wp_local_queue wp_local_queue_open(wp_segment *segment, size_t ranks, size_t from, size_t to);

/* What the processes of a node have in common. Any of them may raise either figure. */
typedef struct {
    _Atomic int64_t clock_offset_ns; /* of the job's clock from the monotonic one */
    _Atomic int64_t window_ns;       /* when the latest window of following begins */
} wp_node_times;

wp_node_times *wp_local_queues_times(wp_segment *segment);

/* False, and the message is lost, if the segment is full. */
bool wp_local_queue_put(wp_local_queue *queue, const wp_chain_message *message);

/* False if the queue is empty. */
bool wp_local_queue_get(wp_local_queue *queue, wp_chain_message *message);
