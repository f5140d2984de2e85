/* Chains that a rank leaves for whichever rank of its node comes next, such as a lock's. */
#pragma once

#include "ledger/chain.h"
#include "os/segment.h"

/* A segment to share, or NULL with errno set. */
wp_segment *wp_shared_chains_create(void);

/* Merges a chain into the one under a key. False if there is no room for it. */
bool wp_shared_chain_merge(wp_segment *segment, uint64_t key, const wp_chain *chain);

bool wp_shared_chain_read(wp_segment *segment, uint64_t key, wp_chain *chain);
void wp_shared_chain_remove(wp_segment *segment, uint64_t key);
