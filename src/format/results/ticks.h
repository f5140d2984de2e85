/*
 * A tick is the samples that a thread has had between two of its sync points. A chain carries a
 * reference to the last tick that it went through, and a tick keeps the one that was before it.
 */
#pragma once

#include <stdint.h>

enum { WP_TICK_NUMBER_BITS = 30, WP_TICK_THREAD_BITS = 10, WP_TICK_RANK_BITS = 21 };

/* No tick has these as its reference. The second is stored for the thread's tick before. */
enum { WP_NO_TICK, WP_PREVIOUS_TICK, WP_FIRST_TICK_NUMBER };

static inline uint64_t wp_tick_reference(uint64_t rank, uint64_t thread, uint64_t number)
{
    return (rank << WP_TICK_THREAD_BITS | thread) << WP_TICK_NUMBER_BITS | number;
}

static inline uint64_t wp_tick_rank(uint64_t reference)
{
    return reference >> (WP_TICK_THREAD_BITS + WP_TICK_NUMBER_BITS);
}
