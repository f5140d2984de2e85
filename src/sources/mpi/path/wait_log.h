/* What waits.c writes down, and following.c and path_estimate.c go by. */
#pragma once

#include "ledger/recorder.h"
#include "model/wait_sample.h"
#include "sources/mpi/path/blocking.h"

/* A window that followed no pause still says something about strata that have no other. */
#define WP_LEAST_WEIGHT 0.01

typedef struct wp_thread_waits {
    int64_t in_mpi_ns, useful_ns; /* the thread's, at the end of its last wait */

    int64_t window_ns;        /* the last that it has joined */
    int64_t joined_in_mpi_ns; /* its time in MPI when that began */
    int waits_in_window;
    wp_step_id held;
    wp_blocked_calls blocked;
    int64_t outside_openmp_gain_ns; /* from other ranks, as far as the thread has taken it */

    /* These run behind with the chains, and may be changed by any thread. */
    wp_chain_gain lead;     /* over the rank's own chains, after the last wait that is known */
    wp_chain_gain unusable; /* what waits have gained that are estimated all the same */
    int64_t last_gain_ns;   /* of the last wait that is known; -1 if it was no sample */
    wp_wait_sample sample;
    int64_t pause_ns, begin_ns, end_ns; /* of the window that the sample has open */
} wp_thread_waits;

/* Times are measured ones. */
typedef struct {
    int64_t begin_ns, end_ns, pause_ns; /* of the last window */
    int64_t followed_ns;                /* in those before */
    int64_t behind, known; /* followed waits whose chains have yet to come, and the rest */
    /* Of all threads' waits: their sum, and what is left of it without their overlaps. */
    int64_t waited_ns, covered_ns, last_wait_ns;
} wp_rank_waits;

extern wp_rank_waits wp_waits;

static inline void wp_weigh_window(wp_thread_waits *waits)
{
    double span_ns = (double)WP_MAX(waits->end_ns - waits->begin_ns, WP_NS_PER_US);
    wp_wait_sample_end_window(&waits->sample,
                              WP_MAX((double)waits->pause_ns / span_ns, WP_LEAST_WEIGHT));
}
