/*
 * Carries chains from rank to rank, beside the program's messages. Neither end ever waits: a chain
 * is sent when it is known, and one that has not come yet is a step (ledger/deferred.h).
 *
 * In the first window, the nth chain under a key is for the nth message. A later window begins with
 * messages in flight that have none. So both ends count each chain that would be due, and a rank
 * that begins a window announces its counts. All of this needs the lock.
 */
#pragma once

#include "sources/mpi/path/path.h"
#include "sources/mpi/peers/remote_queue.h"
#include "sources/mpi/transport/matcher.h"

/* What a chain is for, among those from one rank to another. */
typedef struct {
    uint64_t key;
    uint8_t counter;
    uint8_t marks; /* for a chain that proves not to be followed */
} wp_channel;

WP_INLINE wp_channel wp_message_channel(wp_envelope envelope)
{
    uint32_t place = (uint32_t)(envelope.context >> 40) + (uint32_t)envelope.tag;
    return (wp_channel){wp_envelope_key(envelope), place % WP_TAG_COUNTERS};
}

/*
 * What a chain adds to its counter. The low half counts it. The high half sums the keys, so the two
 * ends agree only if they have counted the same chains.
 */
WP_INLINE uint64_t wp_count_of(wp_channel channel)
{
    return (channel.key & ~(uint64_t)UINT32_MAX) | 1;
}

/* A synchronous send waits until its receive is posted, so there a chain travels backwards too. */
typedef struct {
    uint32_t number; /* 0 while the path is not followed */
    int64_t window_ns;
} wp_reply;

typedef struct {
    size_t remote_awaited;
    size_t kept;      /* chains and claims that have yet to meet their counterparts */
    uint64_t moved;   /* counts all chain messages, sent and taken */
    bool has_failed;  /* one of them was lost, so the window cannot go on */
    bool is_dropping; /* what becomes known just now is not to be sent */
} wp_exchange_state;

extern wp_exchange_state wp_exchange;

/* Replies have numbers of their own. */
enum { WP_NO_COUNTER = WP_COUNTERS };

/* What one chain to or from the peer is charged. */
WP_INLINE int64_t wp_chain_cost_ns(const wp_peer *peer)
{
    return peer->is_local ? WP_LOCAL_CHAIN_COST_NS : wp_remote_cost_ns;
}

WP_INLINE void wp_chain_charge(wp_peer *peer)
{
    peer->window_ns = wp_following.window_ns;
    wp_path_spend(wp_chain_cost_ns(peer));
}

WP_INLINE void wp_lose_message(void)
{
    wp_miss_chain();
    wp_exchange.has_failed = true;
}

WP_INLINE uint64_t wp_key_in_window(wp_channel channel, uint64_t count)
{
    if (!wp_following.window_ns)
        return channel.key;
    /* A collective's key is its own already, so collectives may overtake each other. */
    uint64_t key = wp_hash_word(channel.key, (uint64_t)wp_following.window_ns);
    return channel.counter == WP_COLLECTIVE_COUNTER ? key : wp_hash_word(key, count);
}

WP_INLINE uint64_t wp_reply_key(uint32_t number)
{
    return wp_hash_word(~WP_HASH_SEED, number);
}
