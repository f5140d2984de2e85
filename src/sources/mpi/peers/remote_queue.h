/*
 * Chain messages for ranks that share no memory with this one. They go in batches, on wattpath's
 * own communicator, and each batch also tells the sender's clock and its latest window. Nothing
 * here waits. All of it needs the lock.
 */
#pragma once

#include "sources/mpi/peers/peers.h"

/* The peers that have something queued. */
extern wp_peer *wp_first_queued_peer;

/* What a message takes from its sender, as measured; its receiver is taken to pay the same. */
extern int64_t wp_remote_cost_ns;

/* The messages that this rank has sent, less those that it has received. */
extern int64_t wp_remote_balance;

/* These two call no MPI. The first is false if the message is lost. */
bool wp_remote_put(wp_peer *peer, const wp_chain_message *message);
/* Queues a message, if the peer has had none that names the node's latest window. */
void wp_remote_tell_window(wp_peer *peer);

void wp_remote_flush(void);

/* Hands over each message of the next batch. False if none has come. */
bool wp_remote_receive(void (*take)(wp_peer *sender, const wp_chain_message *message));

/* Once all ranks have received all that was sent to them. */
void wp_remote_finish(void);
