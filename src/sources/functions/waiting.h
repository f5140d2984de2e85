/*
 * Gives a thread's waits to its functions. A wait knows nothing of them. But it changes the word of
 * the thread's useful stopwatch, which is all that the next hook has to look at.
 */
#pragma once

#include "ledger/recorder.h"
#include "sources/functions/function_ledger.h"

typedef struct {
    int64_t quiet_word;   /* while the stopwatch has this word, there is nothing to give */
    int64_t leading_word; /* the same, but that the thread leads a team meanwhile */
    const wp_thread *slot;
    int64_t settled_ns;
} wp_function_waits;

/* No running stopwatch has this, nor does any that has stopped. */
enum { WP_NEVER_QUIET = -2 };

WP_INLINE bool wp_waits_are_settled(const wp_function_waits *waits)
{
    const wp_thread *slot = wp_this_thread;
    return (slot ? WP_PEEK(slot->useful) : 0) == waits->quiet_word;
}

/* `tally` has been the innermost since the thread's latest event. */
void wp_waits_settle(wp_function_waits *waits, wp_function_thread *thread, wp_function_tally *tally,
                     int64_t now_ns);

/* For another job, or another thread. */
void wp_waits_reset(wp_function_waits *waits, wp_function_thread *thread);

typedef struct {
    int64_t waiting_ns, leading_ns;
} wp_time_parts;

/* What has not been given to any function yet, of the time since `since_ns`. */
wp_time_parts wp_waits_unsettled(const wp_function_thread *thread, const wp_thread *slot,
                                 int64_t since_ns, int64_t now_ns);
