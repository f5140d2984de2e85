/*
 * Carries chains from rank to rank, beside the program's messages. A chain is mailed before its
 * message is sent, so in shared memory it is there when the message is. Nothing here waits without
 * a limit: a chain that does not come costs accuracy, and is counted. All of this needs the lock.
 */
#pragma once

#include "adapters/mpi/peers.h"
#include "runtime/matcher.h"
#include "runtime/overhead.h"

extern wp_matcher wp_mail_matcher;

/* How long to wait for something that nearly always comes at once. It shrinks when it fails. */
typedef struct {
    int64_t limit_ns, least_ns;
} wp_patience;

/* Start with *deadline_ns at 0, and ask after each failed try. */
bool wp_patience_lasts(wp_patience *patience, int64_t *deadline_ns);

void wp_courier_start(void);
/* Collective. Brings in all mail that is still on its way. */
void wp_courier_drain(void);
void wp_courier_finish(void);

void wp_courier_send_far(const wp_peer *peer, const wp_mail *mail);

WP_INLINE void wp_courier_send(wp_peer *peer, uint64_t key, const wp_chain *chain)
{
    wp_mail mail = {key, *chain};
    if (WP_UNLIKELY(!peer->is_local))
        wp_courier_send_far(peer, &mail);
    else if (WP_LIKELY(wp_mailbox_put(&peer->outbox, &mail)))
        wp_add_effort(wp_this_thread, WP_EFFORT_MAIL);
    else
        wp_runtime_miss_clock();
}

/* As their namesakes in the matcher, for mail that the peer has sent for certain. */
wp_chain wp_courier_complete(wp_peer *peer, wp_receive *receive);
wp_chain wp_courier_receive(wp_peer *peer, wp_envelope envelope, bool consume);
wp_chain wp_courier_collect(wp_peer *peer, uint64_t key);

/* For mail that the peer may not have sent yet. It does not wait. */
bool wp_courier_find(wp_peer *peer, uint64_t key, wp_chain *chain);

/* The next mail under this key is of no more use, and is dropped when it comes. */
void wp_courier_forsake(uint64_t key);
