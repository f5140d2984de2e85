/*
 * A thread is useful while it is in no wait. Waits of different kinds may lie inside each other, in
 * any order. To begin a kind that the thread is in, or to end one that it is not in, does nothing.
 */
#pragma once

#include "ledger/sync_point.h"

typedef enum {
    WP_WAIT_MPI = 1 << 0,
    WP_WAIT_OPENMP = 1 << 1 /* the only one that also stops the time outside OpenMP */
} wp_wait_kind;

/* These are for the thread itself. Times are as wp_now_ns. */
WP_INLINE void wp_wait_begin(wp_thread *thread, wp_wait_kind kind, int64_t now_ns)
{
    wp_ticks_catch_up();
    uint32_t before = thread->waits_in;
    if (WP_LIKELY(!before)) {
        thread->waits_in = kind;
        wp_stopwatch_stop(&thread->useful, now_ns);
    } else {
        thread->waits_in |= kind;
    }
    if (kind & WP_WAIT_OPENMP & ~before)
        wp_stopwatch_stop(&thread->outside_openmp, now_ns);
}

/* `awaited` may be NULL, where the thread has waited for nobody or has merged already. */
WP_INLINE void wp_wait_end(wp_thread *thread, wp_wait_kind kind, const wp_sync_point *awaited,
                           int64_t now_ns)
{
    wp_ticks_catch_up();
    if (awaited)
        wp_thread_await(thread, awaited, now_ns);
    uint32_t before = thread->waits_in;
    if (WP_LIKELY(before == kind)) {
        thread->waits_in = 0;
        wp_stopwatch_start(&thread->useful, now_ns);
    } else {
        thread->waits_in &= ~(uint32_t)kind;
    }
    if (kind & WP_WAIT_OPENMP & before)
        wp_stopwatch_start(&thread->outside_openmp, now_ns);
}

/* A whole wait at once, which is cheaper. Only where no other lies inside it or around it. */
WP_INLINE void wp_wait_was(wp_thread *thread, int64_t time_ns)
{
    wp_stopwatch_take_back(&thread->useful, time_ns);
}

/* Ends a wait outside OpenMP as if it had not begun. It did when that time was `began_at_ns`. */
static inline void wp_wait_undo(wp_thread *thread, wp_wait_kind kind, int64_t began_at_ns,
                                int64_t now_ns)
{
    if (!(thread->waits_in & kind))
        return;
    wp_wait_end(thread, kind, NULL, now_ns);
    wp_stopwatch_take_back(&thread->useful,
                           began_at_ns - wp_stopwatch_read(&thread->outside_openmp, now_ns));
}

/* The time in all waits but those of OpenMP. */
WP_INLINE int64_t wp_thread_waited_ns(const wp_thread *thread, int64_t now_ns)
{
    return wp_stopwatch_read(&thread->outside_openmp, now_ns) - wp_thread_useful_ns(thread, now_ns);
}

/*
 * Around a poll, at its own two times. Its wait may have begun with the end of the last poll: the
 * first takes that much back from the useful time, and gives it.
 */
WP_INLINE int64_t wp_poll_begin(wp_thread *thread, int64_t short_gap_ns, int64_t now_ns)
{
    if (!thread->polling.is_waiting)
        return 0;
    int64_t gap_ns =
        wp_polling_begin(&thread->polling, short_gap_ns, wp_thread_useful_ns(thread, now_ns),
                         wp_thread_waited_ns(thread, now_ns));
    wp_stopwatch_take_back(&thread->useful, gap_ns);
    return gap_ns;
}

WP_INLINE void wp_poll_end(wp_thread *thread, wp_poll_outcome outcome, int64_t time_ns,
                           int64_t now_ns)
{
    if (!wp_polling_end(&thread->polling, outcome, time_ns))
        return;
    thread->polling.excused_ns = 0;
    thread->polling.useful_ns = wp_thread_useful_ns(thread, now_ns);
    thread->polling.waited_ns = wp_thread_waited_ns(thread, now_ns);
}
