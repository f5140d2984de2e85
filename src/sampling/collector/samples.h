/* Takes one thread's samples from its rings, and adds the useful ones to the tree. */
#pragma once

#include "os/cpus.h"
#include "sampling/perf_ring.h"
#include "sampling/session.h"

/* The collector's own record of a thread. */
typedef struct {
    wp_sampled_thread *shared; /* NULL if it is older than the session, and has not come itself */
    pid_t tid;
    int event, schedule; /* descriptors of its perf event and its schedstat, or -1 */
    wp_perf_ring ring;
    uint64_t tick; /* the one that its next sample from perf is in, or an earlier one */
    uint32_t samples_in_epoch;
    wp_sampled_time sums; /* not yet in the session's, as it may never come to count */
    wp_cpu_time cpu;
    int64_t read_ns, measured_ns; /* when `cpu` was read, and the measured time by then */
    int64_t unread_run_ns;        /* in its samples since */
    bool is_gone;
} wp_watched_thread;

/* `ledger` may be NULL. False once the process has replaced its program. */
bool wp_take_samples(wp_session *session, wp_segment *ledger, wp_watched_thread *thread,
                     int64_t until_ns);
