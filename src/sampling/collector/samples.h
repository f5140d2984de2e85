/* Takes one thread's samples and adds the useful ones to the tree. */
#pragma once

#include "os/cpus.h"
#include "sampling/session.h"

/* The collector's own record of a thread. */
typedef struct {
    wp_sampled_thread *shared;
    int schedule; /* the descriptor of its schedstat, or -1 */
    uint32_t samples_in_epoch;
    wp_sampled_time sums; /* not yet in the session's, as it may never come to count */
    wp_cpu_time cpu;
    int64_t read_ns, measured_ns; /* when `cpu` was read, and the measured time by then */
    int64_t unread_run_ns;        /* in its samples since */
    bool is_gone;
} wp_watched_thread;

/* `ledger` may be NULL. */
void wp_take_samples(wp_session *session, wp_segment *ledger, wp_watched_thread *thread,
                     int64_t until_ns);
