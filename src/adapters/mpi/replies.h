/*
 * A synchronous send waits until its receive is posted, so there a chain travels backwards. The
 * sender asks for it with the lowest bit of its own chain, and the receiver replies once it sees
 * the message. That can be after the send is over: the reply is then owed, and is merged late. All
 * of this needs the lock.
 */
#pragma once

#include "adapters/mpi/call.h"
#include "adapters/mpi/courier.h"
#include "adapters/mpi/requests.h"

extern wp_list wp_owed_replies;

/* Counts this rank's mailings, to tell whether a late reply has come too late. */
extern uint64_t wp_mailings;

WP_INLINE uint64_t wp_reply_key(uint64_t key, const wp_chain *sent, int receiver)
{
    return wp_hash_word(wp_hash_word(key, (uint64_t)sent->useful_ns), (uint64_t)receiver);
}

/* Merges the owed replies that have come into the thread that they are for; NULL is any. */
void wp_replies_settle(wp_thread *thread, int64_t now_ns);

/* The chain that the call hands to other ranks. */
WP_INLINE wp_chain wp_outgoing_chain(const wp_call *call)
{
    if (WP_UNLIKELY(wp_owed_replies.first))
        wp_replies_settle(call->thread, call->begin_ns);
    wp_mailings++;
    return wp_call_chain(call);
}

/* Mails the chain for a message. Returns the key of its reply; 0 if it asks for none. */
WP_INLINE uint64_t wp_mail_message(const wp_call *call, wp_peer *peer, uint64_t key,
                                   bool synchronous)
{
    wp_chain chain = wp_outgoing_chain(call);
    chain.useful_ns = (chain.useful_ns & ~INT64_C(1)) | synchronous;
    wp_courier_send(peer, key, &chain);
    if (synchronous)
        atomic_fetch_add_explicit(wp_node_bell, 1, memory_order_relaxed);
    return synchronous ? wp_reply_key(key, &chain, peer->world_rank) : 0;
}

WP_INLINE bool wp_asks_for_reply(const wp_chain *sent)
{
    return sent->useful_ns & 1;
}

/* For a blocking receive, whose chain was `posted` as it began. */
void wp_reply(wp_peer *sender, wp_envelope envelope, const wp_chain *sent, wp_chain posted);

/* The chain for a posted receive that is complete. It replies, once, if the sender has asked. */
wp_chain wp_reply_to_posted(wp_peer *sender, wp_request *request);

/* The bell as it was when this rank last had no reason to listen. */
extern _Atomic uint32_t wp_bell_heard;
void wp_replies_look_around(void);

/*
 * Where a rank may be about to block. While synchronous sends are about, it replies for receives
 * that are complete though the program has not asked. It takes the lock itself.
 */
WP_INLINE void wp_replies_offer(void)
{
    if (WP_UNLIKELY(WP_PEEK(*wp_node_bell) != WP_PEEK(wp_bell_heard)))
        wp_replies_look_around();
}

/* The synchronous send is over. */
void wp_reply_await(wp_call *call, wp_peer *receiver, uint64_t reply_key);

/* After the last mail has come. */
void wp_replies_finish(void);
