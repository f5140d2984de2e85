/* The receiving end of exchange.h: pairs chains with their claims. All of it needs the lock. */
#pragma once

#include "sources/mpi/path/exchange.h"

/* `posted` is what a synchronous sender has waited for, and may be NULL. */
void wp_chain_claim(wp_peer *peer, wp_channel channel, const wp_deferred *posted,
                    wp_deferred *chain);

/* Gives the next chain of the channel. False, and gives nothing, while the path is not followed. */
WP_INLINE bool wp_chain_expect(wp_peer *peer, wp_channel channel, const wp_deferred *posted,
                               wp_deferred *chain)
{
    peer->received[channel.counter] += wp_count_of(channel);
    if (!wp_path_is_followed())
        return false;
    wp_chain_claim(peer, channel, posted, chain);
    return true;
}

/* The same for a probe, which leaves the chain for the receive. */
bool wp_chain_peek(wp_peer *peer, wp_channel channel, wp_deferred *chain);

wp_deferred wp_reply_expect(wp_peer *peer, wp_reply reply);

/* Each takes in what has come, and says whether anything had. */
bool wp_exchange_poll_local(void);
/* Unless `is_thorough`, it stops when no step waits for another node. */
bool wp_exchange_poll_remote(bool is_thorough);

/* Gives up all that is left of the windows before `window_ns`. */
void wp_exchange_drop(int64_t window_ns);

/* As a window begins. */
void wp_exchange_announce(int64_t estimate_ns);

/* Nothing else would read what is left from a local peer that no later window awaits. */
void wp_exchange_read_queues(void);

/* Whether a peer has sent something since it last announced, and that was before this time. */
bool wp_exchange_has_silent_source(int64_t since_ns);

/* When the oldest claim that still waits was made, by the job's clock; INT64_MAX for none. */
int64_t wp_exchange_oldest_claim_ns(void);

/* The chains for claims up to this time will never come. Each counts as missed. */
void wp_exchange_give_up(int64_t until_ns);
