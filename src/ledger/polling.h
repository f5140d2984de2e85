/*
 * Tells which of a thread's time between two polls is waiting. A poll is a call that asks whether
 * something has happened, and returns at once. The time from one to the next is a gap. All zeros is
 * a thread that has not polled yet.
 *
 * A short gap holds only the loop and the wrappers. A long one is work, or else a stall: the thread
 * was interrupted or preempted. Asking the kernel which would cost a system call. But stalls strike
 * polls and gaps alike, so those that are seen in the polls of a spin tell how many its gaps have.
 */
#pragma once

#include "base/compiler.h"

typedef enum {
    WP_POLL_EMPTY,   /* it has found nothing */
    WP_POLL_FOUND,   /* so work may follow */
    WP_POLL_UNKNOWN, /* the program looks for itself, as after MPI_Win_sync */
    WP_POLL_UNASKED  /* it could find nothing, as on a null request, and only belongs to the loop */
} wp_poll_outcome;

enum {
    WP_STALLED_POLL_NS = 2000,
    WP_SPIN_POLLS = 32, /* this many in a row, with no stall and no long gap, are a spin */
    WP_MOST_STALLS_NS = 50 * 1000 * 1000
};

typedef struct {
    bool is_waiting;              /* a poll has come back empty, and no work has followed */
    int64_t useful_ns, waited_ns; /* the thread's, at the end of the last poll */
    int64_t excused_ns;           /* since then, to record that poll or in sched_yield */
    struct wp_spin {
        int64_t polls, polls_ns, gaps_ns;
    } spin;
    int64_t stalls_ns;           /* that gaps are expected to have, and have not had yet */
    _Atomic int64_t doubtful_ns; /* in short gaps that were too long for a bare loop */
} wp_polling;

WP_INLINE void wp_polling_stop(wp_polling *polling)
{
    polling->is_waiting = false;
    polling->spin = (struct wp_spin){0};
}

/* As a poll begins, while the thread `is_waiting`. Gives the useful time that was waiting. */
WP_INLINE int64_t wp_polling_begin(wp_polling *polling, int64_t short_gap_ns, int64_t useful_ns,
                                   int64_t waited_ns)
{
    int64_t gap_ns = WP_MAX(useful_ns - polling->useful_ns, 0);
    int64_t loop_ns = WP_MAX(gap_ns - polling->excused_ns, 0);
    bool follows_poll = waited_ns == polling->waited_ns;
    if (WP_LIKELY(follows_poll && loop_ns <= short_gap_ns)) {
        polling->spin.gaps_ns += loop_ns;
        if (WP_UNLIKELY(3 * loop_ns > short_gap_ns))
            WP_BUMP(polling->doubtful_ns, loop_ns);
        return gap_ns;
    }
    bool is_stall =
        follows_poll && polling->spin.polls >= WP_SPIN_POLLS && loop_ns <= polling->stalls_ns;
    wp_polling_stop(polling);
    if (!is_stall)
        return 0;
    polling->is_waiting = true;
    polling->stalls_ns -= loop_ns;
    return gap_ns;
}

/* Twice their share, since by chance the gaps may have theirs first. */
static inline void wp_polling_expect_stalls(wp_polling *polling, int64_t stall_ns)
{
    double ratio = (double)polling->spin.gaps_ns / (double)WP_MAX(polling->spin.polls_ns, 1);
    double stalls_ns = (double)polling->stalls_ns + 2 * ratio * (double)stall_ns;
    polling->stalls_ns = (int64_t)WP_MIN(stalls_ns, WP_MOST_STALLS_NS);
}

/* As a poll ends that took `time_ns`, without its gap. If true, the caller notes the times. */
WP_INLINE bool wp_polling_end(wp_polling *polling, wp_poll_outcome outcome, int64_t time_ns)
{
    polling->is_waiting |= outcome == WP_POLL_EMPTY || outcome == WP_POLL_UNKNOWN;
    if (!polling->is_waiting)
        return false;
    bool is_idle = outcome == WP_POLL_EMPTY || outcome == WP_POLL_UNASKED;
    if (WP_LIKELY(is_idle && time_ns < WP_STALLED_POLL_NS)) {
        polling->spin.polls++;
        polling->spin.polls_ns += time_ns;
        return true;
    }
    if (is_idle && polling->spin.polls >= WP_SPIN_POLLS)
        wp_polling_expect_stalls(polling, time_ns);
    polling->spin = (struct wp_spin){0};
    return true;
}
