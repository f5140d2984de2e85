/* Calls that poll. Each takes over the time since the last, where that was waiting (polling.h). */
#pragma once

#include "sources/mpi/calls/call.h"

/* The longest time between two polls that holds no work. */
typedef struct {
    int64_t compiled_ns, python_ns;
    uintptr_t python_begin, python_bytes; /* of mpi4py's code, if it is loaded */
} wp_short_gaps_state;

extern wp_short_gaps_state wp_short_gaps;

void wp_polls_start(void);

WP_INLINE int64_t wp_short_gap_ns(const void *caller)
{
    bool is_python = (uintptr_t)caller - wp_short_gaps.python_begin < wp_short_gaps.python_bytes;
    return is_python ? wp_short_gaps.python_ns : wp_short_gaps.compiled_ns;
}

WP_INLINE wp_poll_outcome wp_found_if(bool found)
{
    return found ? WP_POLL_FOUND : WP_POLL_EMPTY;
}

/* For a call that gives MPI_UNDEFINED as its `answer` where no request is active. */
WP_INLINE wp_poll_outcome wp_found_among(bool found, int answer)
{
    return found && answer == MPI_UNDEFINED ? WP_POLL_UNASKED : wp_found_if(found);
}

WP_INLINE bool wp_has_request(int count, const MPI_Request *handles)
{
    for (int i = 0; handles && i < count; i++)
        if (handles[i] != MPI_REQUEST_NULL)
            return true;
    return false;
}

/* Directly after WP_ENTER. The call may then have begun earlier. */
WP_INLINE void wp_poll_enter(wp_call *call)
{
    call->polled_ns = 0;
    if (call->nested || !call->counts)
        return;
    call->polled_ns = wp_poll_begin(call->thread, wp_short_gap_ns(call->caller), call->begin_ns);
    call->begin_ns -= call->polled_ns;
    call->begin_clock_ns -= call->polled_ns;
    call->event.polled_ns = call->polled_ns;
}

/* Before the poll is counted. `useful_ns` is the thread's, without the poll. */
WP_INLINE void wp_poll_stops_standing(wp_thread *thread, wp_poll_outcome outcome, int64_t clock_ns,
                                      int64_t useful_ns)
{
    bool in_spell = WP_PEEK(thread->stand.word) & WP_STAND_SPELL;
    if (outcome == WP_POLL_FOUND || (outcome == WP_POLL_UNASKED && !in_spell))
        wp_stand_leave(&thread->stand, clock_ns);
    else
        wp_stand_poll_on(&thread->stand, clock_ns, useful_ns);
}

/* In place of wp_call_leave. */
WP_INLINE int wp_poll_leave(wp_call *call, wp_poll_outcome outcome)
{
    wp_thread *thread = call->thread;
    int64_t clock_ns = call->end_clock_ns = wp_call_end_clock_ns(call);
    if (!call->nested)
        wp_poll_stops_standing(thread, outcome, clock_ns,
                               wp_thread_useful_ns(thread, call->begin_ns));
    int error = wp_call_leave(call);
    if (call->nested)
        return error;
    int64_t end_ns = wp_measured_ns(clock_ns);
    wp_poll_end(thread, outcome, end_ns - call->begin_ns - call->polled_ns, end_ns);
    /* A trace may have written its buffer. */
    if (wp_mpi.arrivals && thread->polling.is_waiting)
        thread->polling.excused_ns = wp_now_ns() - end_ns;
    return error;
}
