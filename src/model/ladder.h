/*
 * The efficiency model. Seven times per thread form a ladder; each rung is how long the run would
 * take with one more cause of loss left in. Sums of rungs give the factors, in seconds or joules.
 */
#pragma once

#include <stdint.h>

/* Cause k is the step from rung k to rung k + 1. */
typedef enum {
    WP_CAUSE_OPENMP_LOAD_BALANCE,
    WP_CAUSE_MPI_LOAD_BALANCE,
    WP_CAUSE_OPENMP_SERIALISATION,
    WP_CAUSE_MPI_SERIALISATION,
    WP_CAUSE_MPI_TRANSFER,
    WP_CAUSE_OPENMP_TRANSFER,
    WP_CAUSE_COUNT
} wp_cause;

typedef unsigned wp_cause_set;

static inline wp_cause_set wp_cause_bit(wp_cause cause)
{
    return 1U << cause;
}

/* That of MPI and that of OpenMP. */
#define WP_BOTH_CAUSES(name) (1U << WP_CAUSE_MPI_##name | 1U << WP_CAUSE_OPENMP_##name)

enum { WP_RUNG_COUNT = WP_CAUSE_COUNT + 1 };

/* The rungs that all threads of a run have in common. */
typedef struct {
    int64_t most_useful_ns;    /* the largest useful time of any thread */
    int64_t rank_chain_ns;     /* the longest chain of useful time inside any one rank */
    int64_t critical_path_ns;  /* the longest chain of useful time */
    int64_t outside_openmp_ns; /* the longest chain of time outside OpenMP */
    int64_t elapsed_ns;
} wp_run_rungs;

typedef struct {
    int64_t useful_ns;
    int64_t rank_most_useful_ns; /* the largest useful time of a thread in its rank */
    double useful_j, waiting_j;  /* the energy attributed to it, by state */
} wp_thread_rungs;

/* Each rung summed over threads. All zeros is the ladder of no threads. */
typedef struct {
    double rung[WP_RUNG_COUNT];
} wp_ladder;

typedef struct {
    double parallel, load_balance, communication, serialisation, transfer;
} wp_factors;

typedef struct {
    wp_factors all, mpi, openmp;
} wp_factor_tree;

/* Adds one thread to both ladders. Rungs that clock error has put out of order are levelled. */
void wp_ladder_add_thread(wp_ladder *seconds, wp_ladder *joules, const wp_run_rungs *run,
                          const wp_thread_rungs *thread);

wp_factor_tree wp_ladder_factors(const wp_ladder *ladder);

double wp_ladder_losses(const wp_ladder *ladder, wp_cause_set causes);

static inline double wp_ladder_useful(const wp_ladder *ladder)
{
    return ladder->rung[0];
}

static inline double wp_ladder_total(const wp_ladder *ladder)
{
    return ladder->rung[WP_RUNG_COUNT - 1];
}

static inline double wp_ladder_loss(const wp_ladder *ladder, wp_cause cause)
{
    return ladder->rung[cause + 1] - ladder->rung[cause];
}
