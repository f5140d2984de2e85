/* The sending end of exchange.h. All of this needs the lock. */
#pragma once

#include "sources/mpi/path/exchange.h"

void wp_chain_message_of(wp_peer *peer, wp_channel channel, uint32_t reply,
                         const wp_deferred *chain);

/* `chain` is read only while the path is followed. `reply` is 0 or from wp_reply_ask. */
WP_INLINE void wp_chain_send(wp_peer *peer, wp_channel channel, uint32_t reply,
                             const wp_deferred *chain)
{
    peer->sent[channel.counter] += wp_count_of(channel);
    peer->unannounced |= UINT64_C(1) << channel.counter;
    if (wp_path_is_followed())
        wp_chain_message_of(peer, channel, reply, chain);
}

wp_reply wp_reply_ask(void);

/* Replies to the chain of a synchronous send, and does nothing for any other. */
void wp_reply_send(wp_peer *peer, const wp_chain_message *message, const wp_deferred *posted);

/* As a window begins: tells the peer those counts that have moved, and the rank's estimate. */
void wp_announce_counts(wp_peer *peer, int64_t estimate_ns);
