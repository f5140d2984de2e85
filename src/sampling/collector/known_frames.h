/*
 * Remembers where libdw has found the return address of each frame. Outer frames seldom change from
 * one sample to the next, and libdw takes over a microsecond for each.
 */
#pragma once

#include "sampling/stack_copies.h"

/* A frame that has called another: the address that the call returns to, and where that lies. */
typedef struct {
    uint64_t address, slot;
} wp_return;

/* `next_slot` holds the frame's own return address, and is 0 for a thread's outermost frame. */
void wp_known_frames_add(wp_return frame, uint64_t next_slot);

/* Stores the addresses from that frame outwards, and counts them. 0 unless all are known. */
size_t wp_known_frames_follow(const wp_stack_view *stack, wp_return frame, uint64_t *addresses,
                              size_t limit);

/* Libraries have come or gone. */
void wp_known_frames_forget(void);
