/* Chains that a rank leaves for whichever rank of its node comes next, such as a lock's. */
#pragma once

#include "base/segment.h"
#include "runtime/chain.h"

/* A segment to share, or NULL with errno set. */
wp_segment *wp_noticeboard_create(void);

/* Merges a chain into the notice under a key. False if there is no room for it. */
bool wp_notice_merge(wp_segment *board, uint64_t key, const wp_chain *chain);

bool wp_notice_read(wp_segment *board, uint64_t key, wp_chain *chain);
void wp_notice_remove(wp_segment *board, uint64_t key);
