/* The counts of one rank's text profile. Nothing here takes a lock. */
#pragma once

#include "compat/mpitrace/routines.h"

/* Sizes: 0, up to 4 bytes, up to 8, and so on. Communicators: up to 4 ranks, up to 8, and so on. */
enum { WP_PROFILE_SIZE_BINS = 64, WP_COMM_BINS = 30 };

typedef struct {
    uint64_t calls, bytes;
    int64_t time_ns;
} wp_routine_tally;

typedef struct {
    wp_routine_tally routines[WP_ROUTINE_COUNT];
    uint64_t calls, summed_sizes;
} wp_comm_bin;

typedef struct {
    wp_routine_tally by_size[WP_ROUTINE_COUNT][WP_PROFILE_SIZE_BINS];
    wp_comm_bin by_comm[WP_COMM_BINS];
    int64_t barrier_ns;
} wp_profile_tallies;

WP_INLINE void wp_routine_tally_add(wp_routine_tally *tally, uint64_t calls, uint64_t bytes,
                                    int64_t time_ns)
{
    tally->calls += calls;
    tally->bytes += bytes;
    tally->time_ns += time_ns;
}

/* 0 for up to 4, 1 for up to 8, and so on. */
WP_INLINE int wp_doubling_bin(uint64_t size)
{
    return 62 - __builtin_clzll((size - !!size) | 3);
}

WP_INLINE void wp_tallies_add_size(wp_profile_tallies *tallies, int routine, uint64_t bytes,
                                   int64_t time_ns)
{
    wp_routine_tally_add(&tallies->by_size[routine][wp_doubling_bin(bytes) + !!bytes], 1, bytes,
                         time_ns);
}

WP_INLINE void wp_tallies_add(wp_profile_tallies *tallies, int routine, const wp_event *event,
                              bool by_communicator)
{
    uint64_t bytes = wp_routine_bytes(routine, event);
    int64_t time_ns = event->end_ns - event->begin_ns;
    wp_tallies_add_size(tallies, routine, bytes, time_ns);
    tallies->barrier_ns += event->barrier_ns;
    if (!by_communicator || event->comm_size <= 0)
        return;
    wp_comm_bin *bin = &tallies->by_comm[wp_doubling_bin((uint64_t)event->comm_size)];
    wp_routine_tally_add(&bin->routines[routine], 1, bytes, time_ns);
    bin->calls++;
    bin->summed_sizes += (uint64_t)event->comm_size;
}

static inline wp_routine_tally wp_tallies_of(const wp_profile_tallies *tallies, int routine)
{
    wp_routine_tally sum = {0};
    for (int bin = 0; bin < WP_PROFILE_SIZE_BINS; bin++) {
        const wp_routine_tally *part = &tallies->by_size[routine][bin];
        wp_routine_tally_add(&sum, part->calls, part->bytes, part->time_ns);
    }
    return sum;
}
