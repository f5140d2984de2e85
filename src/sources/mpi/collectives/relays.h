/*
 * The chains of a collective on many ranks are merged along a tree (model/rank_tree.h). Each rank
 * passes them on when they have come, so it holds up no call. All of this needs the lock.
 */
#pragma once

#include "sources/mpi/calls/comms.h"
#include "sources/mpi/path/chain_receiver.h"
#include "sources/mpi/path/chain_sender.h"

typedef enum { WP_ALL_TO_ALL, WP_FROM_ROOT, WP_TO_ROOT, WP_TO_LATER_RANKS } wp_relay_shape;

/*
 * Every member calls this for each collective, with `own` as nothing if it gives no data. Returns
 * what the rank waits for if it takes any. Between two groups only WP_ALL_TO_ALL is valid, and each
 * group gets the other's chains; also its own, if `hears_own_group`.
 */
wp_deferred wp_relay(wp_comm *comm, wp_relay_shape shape, int root, bool hears_own_group,
                     wp_channel channel, const wp_deferred *own);
