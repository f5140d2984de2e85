/* The processes that this one has talked to. All of this needs the lock. */
#pragma once

#include "base/array.h"
#include "base/list.h"
#include "sources/mpi/peers/state.h"
#include "sources/mpi/transport/local_queue.h"

enum {
    WP_TAG_COUNTERS = 61, /* a prime spreads tags of any stride */
    WP_COLLECTIVE_COUNTER = WP_TAG_COUNTERS,
    WP_POST_COUNTER,
    WP_COMPLETE_COUNTER,
    WP_COUNTERS
};

typedef struct wp_peer {
    int world_rank;
    bool is_local; /* it shares memory with this process, and the queues are open */
    wp_traffic *traffic;

    /* These count the chains that are due, followed or not: see exchange.h. */
    uint64_t unannounced, announced; /* a bit for each counter */
    uint64_t sent[WP_COUNTERS], received[WP_COUNTERS];
    uint32_t last_unfollowed[WP_COUNTERS]; /* as the peer has announced */

    int64_t window_ns;    /* the last in which a chain went either way */
    int64_t announced_ns; /* the last in which it has announced its counts */
    int awaited;          /* chains from it that steps are waiting for */
    wp_link awaited_link;
    wp_local_queue outgoing, incoming;
    WP_ARRAY(wp_chain_message) unsent; /* for one that is not local */
    int64_t told_window_ns;
    bool is_queued;
    struct wp_peer *next, *next_queued;
} wp_peer;

extern wp_peer *wp_first_peer;

/* Those of this process alone, if it shares no memory. */
extern wp_node_times *wp_this_node_times;

/* Collective. Finds the ranks that share memory with this one; there are none if that fails. */
void wp_peers_start(void);

/* If each node has a run of this many ranks, the last maybe fewer; otherwise 1. Alike on all. */
extern int wp_ranks_per_node;

/* NULL for want of memory. */
wp_peer *wp_peer_of(int world_rank);

bool wp_rank_is_local(int world_rank);

WP_INLINE void wp_peer_count_message(wp_peer *peer, uint64_t bytes)
{
    if (WP_UNLIKELY(!peer->traffic))
        peer->traffic = wp_recorder_add_traffic(peer->world_rank);
    WP_BUMP(peer->traffic->messages, 1);
    WP_BUMP(peer->traffic->bytes, bytes);
}
