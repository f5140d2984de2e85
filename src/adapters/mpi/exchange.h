/*
 * Carries chains from rank to rank, beside the program's messages. Neither end ever waits: a chain
 * is sent when it is known, and one that has not come yet is a step (runtime/deferred.h).
 *
 * In the first window, the nth chain under a key is for the nth message. A later window begins with
 * messages in flight that have none. So both ends count each chain that would be due, and a rank
 * that begins a window announces its counts. All of this needs the lock.
 */
#pragma once

#include "adapters/mpi/path.h"
#include "runtime/matcher.h"

/* What a chain is for, among those from one rank to another. */
typedef struct {
    uint64_t key;
    uint8_t counter; /* both ends must use the chains of one counter in the same order */
    uint8_t marks;   /* for a chain that proves not to be followed */
} wp_channel;

WP_INLINE wp_channel wp_message_channel(wp_envelope envelope)
{
    uint32_t place = (uint32_t)(envelope.context >> 40) + (uint32_t)envelope.tag;
    return (wp_channel){wp_envelope_key(envelope), place % WP_TAG_COUNTERS};
}

/* For anything but a message. Uses of one `stream` must be in the same order at both ends. */
WP_INLINE wp_channel wp_channel_in(uint64_t stream, uint64_t key)
{
    return (wp_channel){key, WP_TAG_COUNTERS + (stream >> 40) % (WP_COUNTERS - WP_TAG_COUNTERS)};
}

/* What one chain to or from the peer is charged. */
int64_t wp_chain_cost_ns(const wp_peer *peer);

void wp_chain_mail(wp_peer *peer, wp_channel channel, uint32_t reply, const wp_deferred *chain);

/* `chain` is read only while the path is followed. `reply` is 0 or from wp_reply_ask. */
WP_INLINE void wp_chain_send(wp_peer *peer, wp_channel channel, uint32_t reply,
                             const wp_deferred *chain)
{
    peer->sent[channel.counter]++;
    peer->unannounced |= UINT64_C(1) << channel.counter;
    if (wp_path_is_followed())
        wp_chain_mail(peer, channel, reply, chain);
}

/* `posted` is what a synchronous sender has waited for, and may be NULL. */
void wp_chain_claim(wp_peer *peer, wp_channel channel, const wp_deferred *posted,
                    wp_deferred *chain);

/* Gives the next chain of the channel. False, and gives nothing, while the path is not followed. */
WP_INLINE bool wp_chain_expect(wp_peer *peer, wp_channel channel, const wp_deferred *posted,
                               wp_deferred *chain)
{
    peer->received[channel.counter]++;
    if (!wp_path_is_followed())
        return false;
    wp_chain_claim(peer, channel, posted, chain);
    return true;
}

/* The same for a probe, which leaves the chain for the receive. */
bool wp_chain_peek(wp_peer *peer, wp_channel channel, wp_deferred *chain);

/* A synchronous send waits until its receive is posted, so there a chain travels backwards too. */
typedef struct {
    uint32_t number; /* 0 while the path is not followed */
    int64_t window_ns;
} wp_reply;

wp_reply wp_reply_ask(void);
wp_deferred wp_reply_expect(wp_peer *peer, wp_reply reply);

/* Each takes in what has come, and says whether anything had. */
bool wp_exchange_poll_local(void);
/* Unless `is_thorough`, it stops when no step waits for another node. */
bool wp_exchange_poll_remote(bool is_thorough);

typedef struct {
    size_t remote_awaited;
    size_t kept;     /* chains and claims that have yet to meet their counterparts */
    uint64_t moved;  /* counts all mail, sent and taken */
    bool has_failed; /* some mail was lost, so the window cannot go on */
} wp_exchange_figures;

extern wp_exchange_figures wp_exchange;

/* Gives up all that is left of the windows before `window_ns`. */
void wp_exchange_drop(int64_t window_ns);

/* As a window begins. */
void wp_exchange_announce(void);

/* When the oldest claim that still waits was made, by the job's clock; INT64_MAX for none. */
int64_t wp_exchange_oldest_claim_ns(void);

/* The chains for claims up to this time will never come. Each counts as missed. */
void wp_exchange_give_up(int64_t until_ns);
