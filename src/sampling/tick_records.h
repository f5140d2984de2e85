/* Writes the ticks of a rank whose job has ended, from which its critical path can be walked. */
#pragma once

#include "format/results/writer.h"
#include "sampling/session.h"

/* The reference in which the rank's longest chain ends. */
uint64_t wp_last_tick(wp_segment *segment, wp_segment *ledger);

typedef struct {
    wp_segment *segment, *ledger;
    const uint32_t *frames; /* for each frame of the rank's tree, its number in the file */
    uint32_t frame_count;
    const wp_time_fit *fit;
} wp_tick_source;

void wp_write_ticks(wp_writer *writer, const wp_tick_source *rank);
