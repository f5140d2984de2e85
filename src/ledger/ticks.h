/*
 * Ties a thread's samples to its state and its chain. The kernel may take a sample without telling
 * the thread, so the thread looks at the head of its ring before its state or its chain changes.
 * The samples since the last look are one tick (format/results/ticks.h).
 */
#pragma once

#include "ledger/ledger.h"

typedef enum {
    WP_TICK_WAITING,
    WP_TICK_USEFUL,
    WP_TICK_UNCOUNTED /* of a thread that has no slot yet */
} wp_tick_state;

typedef struct {
    _Atomic uint64_t parent;
    _Atomic uint64_t end;                   /* the ring's head, times 4, plus its wp_tick_state */
    _Atomic int64_t end_ns, within_rank_ns; /* the first is -1 unless it is in a chain */
} wp_logged_tick;

enum { WP_TICKS_KEPT = 4096 };

/* In shared memory. Only its thread adds to it. */
typedef struct {
    uint64_t owner;        /* the reference of its tick 0 */
    _Atomic uint64_t open; /* the number of the tick that has yet to end */
    /* A thread whose ring another opens looks at the second, until the first is there. */
    _Atomic(const _Atomic uint64_t *) head;
    _Atomic uint64_t has_head;
    wp_logged_tick ticks[WP_TICKS_KEPT];
} wp_tick_log;

typedef struct {
    const _Atomic uint64_t *head;
    uint64_t seen;
    wp_tick_log *log;
    int64_t ended_ns; /* the last tick, as wp_now_ns */
} wp_tick_watch;

WP_EXPORT extern WP_THREAD_LOCAL wp_tick_watch wp_this_tick_watch;

/* For the calling thread. NULL ends the watch. */
void wp_ticks_watch(wp_tick_log *log);

/* From any thread of the process. `head` grows with each sample, and must outlast the watch. */
static inline void wp_tick_log_offer(wp_tick_log *log, const _Atomic uint64_t *head)
{
    atomic_store(&log->head, head);
    atomic_store(&log->has_head, true);
}

/* The thread has taken a sample that no head shows. Safe in a signal handler. */
static inline void wp_ticks_expect(void)
{
    wp_this_tick_watch.seen = UINT64_MAX;
}

WP_EXPORT WP_COLD void wp_tick_end(wp_tick_state without_slot);

WP_INLINE void wp_ticks_look(wp_tick_state without_slot)
{
    if (WP_UNLIKELY(WP_PEEK(*wp_this_tick_watch.head) != wp_this_tick_watch.seen))
        wp_tick_end(without_slot);
}

/* A thread that has lost its slot is an idle worker. */
WP_INLINE void wp_ticks_catch_up(void)
{
    wp_ticks_look(WP_TICK_WAITING);
}
