/*
 * An estimate of the thread time that measuring has taken. Events are too short to time, so each
 * kind has a weight in readings of the clock, which follow the machine's speed. bench/overhead.py
 * gives the weights.
 */
#pragma once

#include "ledger/ledger.h"

enum {
    WP_EFFORT_CALL = 4, /* of MPI or of a function; as much again if it is also an event */
    WP_EFFORT_TASK = 6,
    WP_EFFORT_WAIT = 16,    /* in OpenMP */
    WP_EFFORT_MESSAGE = 20, /* within a node */
    WP_EFFORT_SAMPLE = 500  /* of a stack: the interrupt and the copy */
};

typedef struct {
    int64_t effort;
    int64_t timed_ns;      /* in messages of wattpath's own */
    int64_t background_ns; /* CPU time of its threads */
} wp_overhead;

/* For the calling thread, which may be NULL. Calls and waits are counted elsewhere. */
WP_INLINE void wp_add_effort(wp_thread *thread, int effort)
{
    if (thread)
        WP_BUMP(thread->effort, effort);
}

/* The calling thread has been busy for wattpath since this time of wp_clock_now_ns. */
WP_EXPORT void wp_add_timed_effort(int64_t since_ns);

void wp_overhead_add_thread(wp_overhead *overhead, wp_segment *segment, const wp_thread *thread);

/* What one reading of the clock takes on this machine. */
WP_EXPORT double wp_clock_reading_ns(void);

/* Of the program's threads. */
int64_t wp_overhead_foreground_ns(const wp_overhead *overhead);
