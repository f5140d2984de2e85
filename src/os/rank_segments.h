/*
 * The segments of a node's ranks, as its first rank maps them to sample and save. Their pages then
 * count as its memory, so they are listed. No two of these calls may run at once.
 */
#pragma once

#include "os/segment.h"

/* As wp_segment_attach and wp_segment_detach. */
wp_segment *wp_rank_segment_attach(wp_segment_name name);
void wp_rank_segment_detach(wp_segment *segment);

/* What they add to the resident memory of this process now. */
int64_t wp_rank_segments_resident_bytes(void);
