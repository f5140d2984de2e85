/* The processes that this one has talked to. All of this needs the lock. */
#pragma once

#include "adapters/mpi/state.h"
#include "runtime/mailbox.h"

typedef struct {
    int world_rank;
    bool is_local; /* it shares memory with this process, and the mailboxes are open */
    wp_traffic *traffic;
    wp_mailbox outbox, inbox;
} wp_peer;

/* It rings for each synchronous send that a rank of this node makes or learns of. */
extern wp_bell *wp_node_bell;

/* Collective. Finds the ranks that share memory with this one; there are none if that fails. */
void wp_peers_start(void);

/* NULL for want of memory. */
wp_peer *wp_peer_of(int world_rank);

bool wp_rank_is_local(int world_rank);

/* Whether every rank of the job is. */
bool wp_peers_are_all_local(void);

WP_INLINE void wp_peer_count_message(wp_peer *peer, uint64_t bytes)
{
    if (WP_UNLIKELY(!peer->traffic))
        peer->traffic = wp_runtime_add_traffic(peer->world_rank);
    WP_BUMP(peer->traffic->messages, 1);
    WP_BUMP(peer->traffic->bytes, bytes);
}
