/* The measurement of this process: its start and end, and its threads. Sources feed it. */
#pragma once

#include "ledger/ledger.h"
#include "settings/settings.h"

typedef struct {
    wp_clock clock;
    _Atomic bool recording; /* never in a forked child */
    wp_segment *segment;
    wp_ledger *ledger;
    wp_offset first_module;
    uint32_t generation; /* counts the ledgers: a job without MPI gives way to one with it */
    /* The OpenMP source sets these. */
    bool (*misses_openmp)(int64_t threads_beyond_main, int64_t threads_unknown, wp_error *reason);
    void (*before_stop)(int64_t now_ns);
    _Atomic int helper_threads; /* of ours, that belong to the process and not to a job */
} wp_recorder_state;

WP_EXPORT extern wp_recorder_state wp_recorder;
WP_EXPORT extern WP_THREAD_LOCAL wp_thread *wp_this_thread;

/* For each job, call these in order. Prepare goes before MPI starts, and the rest after. */
WP_EXPORT void wp_recorder_prepare(void);
/* `shared` lets the node's first rank attach to the ledger. */
WP_EXPORT bool wp_recorder_open(int rank, int ranks_on_node, bool shared, wp_error *error);
/* The calling thread becomes the rank's main thread. */
WP_EXPORT void wp_recorder_start(bool measuring);
WP_EXPORT void wp_recorder_stop(void);
/* Before wp_recorder_stop: finishes the ledger for good, while the sources go on recording. */
void wp_recorder_freeze(void);
/* Instead of wp_recorder_stop: the job will not finish, and its ledger goes on saying so. */
void wp_recorder_abandon(void);

/* A start or stop marker, for all threads of the process. It also holds for a later job. */
WP_EXPORT void wp_recorder_measure(bool on);

/* Sets up the calling thread, which is useful from its start until now. NULL for want of memory. */
WP_EXPORT wp_thread *wp_recorder_adopt_thread(void);
/* The same for one that has been waiting in the OpenMP runtime, and still is. */
wp_thread *wp_recorder_adopt_idle_thread(void);

/*
 * The calling thread goes on in a reserved place, and whichever had it must be idle. It gives up
 * its own, which is all that it does for NULL.
 */
void wp_recorder_take_place(wp_thread *place);

/* Threads of wattpath's own have started since wp_recorder_start. */
void wp_recorder_expect_threads(int64_t count);

/* Whether some of the process's OpenMP seems to have run unobserved. The reason may stay empty. */
bool wp_recorder_misses_openmp(wp_error *reason);

/* These never fail. When the ledger is full it is marked so, and they return a scratch entry. */
WP_EXPORT wp_tally *wp_recorder_add_tally(wp_thread *thread, wp_call_id call);
/* One thread at a time. */
WP_EXPORT wp_traffic *wp_recorder_add_traffic(int peer);

/* The time measured so far. It stands still between a stop marker and the next start. */
WP_INLINE int64_t wp_now_ns(void)
{
    return wp_stopwatch_read(&wp_recorder.ledger->measured, wp_clock_now_ns(&wp_recorder.clock));
}

/* A dependency whose chain could not be had. The report then calls the critical path inexact. */
static inline void wp_miss_chain(void)
{
    atomic_fetch_add_explicit(&wp_recorder.ledger->missed_chains, 1, memory_order_relaxed);
}
