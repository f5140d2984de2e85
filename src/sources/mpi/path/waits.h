/*
 * A thread's waits for other ranks. One that is followed adds to the thread's chains, at once or
 * later, and is a sample for those that are not (model/wait_sample.h). All of this needs the lock.
 */
#pragma once

#include "sources/mpi/path/blocking.h"

void wp_waits_begin_window(int64_t window_ns);
void wp_waits_end_window(void);

/* In each call while the path is followed. */
void wp_waits_join_window(const wp_call *call);

/* The call has waited until `end_ns` for its `awaited`. */
void wp_waits_add(wp_call *call, int64_t end_ns);

/* The same while the path is not followed. It needs no lock. */
void wp_skip_wait(wp_call *call, int64_t end_ns);

/* The call has taken long without such a wait. It needs no lock either. */
void wp_waits_note_blocking(wp_call *call, int64_t end_ns);

void wp_waits_take_step(wp_thread *thread, int64_t now_ns);

/* Gives the thread what its step has brought, if that is known by now. */
WP_INLINE void wp_waits_take_known(wp_thread *thread, int64_t now_ns)
{
    if (thread->step)
        wp_waits_take_step(thread, now_ns);
}
