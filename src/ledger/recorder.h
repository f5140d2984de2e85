/* The measurement of this process: its start and end. Sources feed it. */
#pragma once

#include "ledger/ledger.h"
#include "settings/settings.h"

typedef struct wp_trace_hooks wp_trace_hooks;

typedef struct {
    /* The kernel clears this page in a forked child, which need not run pthread_atfork's handlers.
     */
    _Alignas(WP_LARGEST_PAGE) _Atomic bool recording;
    wp_segment *own_segment;
    _Atomic(const wp_trace_hooks *) trace; /* see listener.h; NULL without a trace */

    _Alignas(WP_LARGEST_PAGE) wp_clock clock;
    _Atomic uint32_t unloads; /* see unloads.h */
    wp_segment *segment;
    wp_ledger *ledger;
    _Atomic wp_offset first_module;
    uint32_t generation;        /* counts the ledgers: a job without MPI gives way to one with it */
    _Atomic int helper_threads; /* of ours, that belong to the process and not to a job */
} wp_recorder_state;

WP_EXPORT extern wp_recorder_state wp_recorder;
WP_EXPORT extern WP_THREAD_LOCAL wp_thread *wp_this_thread;

/* For each job, call these in order. Prepare goes before MPI starts, and the rest after. */
void wp_recorder_prepare(void);
/* `shared` lets the node's first rank attach to the ledger. */
bool wp_recorder_open(int rank, int ranks, int ranks_on_node, bool shared, wp_error *error);
/* The calling thread becomes the rank's main thread. */
void wp_recorder_start(bool measuring);
/* Stops the clock, and the recording too unless it `goes_on`. False if there was none. */
bool wp_recorder_stop(bool goes_on);
/* Without this, the ledger says that its job did not finish. No marker starts the clock again. */
void wp_recorder_finish(void);

/* When wp_recorder_start was, as wp_clock_now_ns. 0 until that has all but ended. */
int64_t wp_recorder_began_ns(void);

/* A start or stop marker, for all threads of the process. It also holds for a later job. */
WP_EXPORT void wp_recorder_measure(bool on);

/* Threads of wattpath's own have started since wp_recorder_start. */
void wp_recorder_expect_threads(int64_t count);

/* How many of the process's threads are neither MPI's nor ours. */
int64_t wp_recorder_program_threads(void);

/* These never fail. When the ledger is full it is marked so, and they return a scratch entry. */
WP_EXPORT wp_tally *wp_recorder_add_tally(wp_thread *thread, wp_call_id call);
/* One thread at a time. */
WP_EXPORT wp_traffic *wp_recorder_add_traffic(int peer);

/* False between a stop marker and the next start. Measured time stands still then. */
WP_INLINE bool wp_time_counts(void)
{
    return wp_stopwatch_runs(&wp_recorder.ledger->measured);
}

/* The time measured up to a recent reading of wp_recorder.clock. */
WP_INLINE int64_t wp_measured_ns(int64_t clock_ns)
{
    return wp_stopwatch_read(&wp_recorder.ledger->measured, clock_ns);
}

WP_INLINE int64_t wp_now_ns(void)
{
    return wp_measured_ns(wp_clock_now_ns(&wp_recorder.clock));
}

/* The clock's time at a recent wp_now_ns. It takes no reading while time counts. */
WP_INLINE int64_t wp_clock_ns_of(int64_t now_ns)
{
    wp_stopwatch watch = WP_PEEK(wp_recorder.ledger->measured);
    return WP_LIKELY(wp_stopwatch_runs(&watch)) ? now_ns - wp_stopwatch_read(&watch, 0)
                                                : wp_clock_now_ns(&wp_recorder.clock);
}

/* A dependency whose chain could not be had. The report then calls the critical path inexact. */
static inline void wp_miss_chain(void)
{
    atomic_fetch_add_explicit(&wp_recorder.ledger->missed_chains, 1, memory_order_relaxed);
}
