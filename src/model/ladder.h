/*
 * The efficiency model. Each thread has a ladder of times; a rung is how long the run would take
 * with one more cause of loss left in. Sums of rungs give the factors, in seconds or joules.
 */
#pragma once

#include "model/ladder_table.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define WP_CONSTANT_OF(constant, ...) constant,
#define WP_FACTOR_MEMBER(constant, key, ...) double key;
#define WP_RUNTIME_MEMBER(constant, key, ...) wp_factors key;
#define WP_RUNG_MEMBER(name) int64_t name;

typedef enum { WP_RUNTIMES(WP_CONSTANT_OF) WP_RUNTIME_COUNT } wp_runtime;
typedef enum { WP_FACTORS(WP_CONSTANT_OF) WP_FACTOR_COUNT } wp_factor;
/* Cause k is the step from rung k to rung k + 1. */
typedef enum { WP_CAUSES(WP_CONSTANT_OF) WP_CAUSE_COUNT } wp_cause;

extern const struct wp_runtime_info {
    const char *key, *name, *site_prefix;
} wp_runtime_table[WP_RUNTIME_COUNT];

extern const struct wp_factor_info {
    const char *key, *name;
    wp_factor whole;
} wp_factor_table[WP_FACTOR_COUNT];

extern const struct wp_cause_info {
    wp_runtime runtime;
    wp_factor factor;
    const char *key, *name, *meaning, *advice;
} wp_cause_table[WP_CAUSE_COUNT];

typedef unsigned wp_cause_set;

static inline wp_cause_set wp_cause_bit(wp_cause cause)
{
    return 1U << cause;
}

/* The causes whose steps multiply to that factor of that runtime. */
wp_cause_set wp_causes_of(wp_runtime runtime, wp_factor factor);

/* Whether no other factor is part of it. */
bool wp_factor_is_leaf(wp_factor factor);

enum { WP_RUNG_COUNT = WP_CAUSE_COUNT + 1 };

/* The rungs that all threads of a run have in common. */
typedef struct {
    int64_t most_useful_ns; /* the largest useful time of any thread */
    WP_STORED_RUNGS(WP_RUNG_MEMBER)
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
    WP_FACTORS(WP_FACTOR_MEMBER)
} wp_factors;

/* By the keys, as in mpi.transfer, or by the constants. */
typedef union {
    double of[WP_RUNTIME_COUNT][WP_FACTOR_COUNT];
    struct {
        WP_RUNTIMES(WP_RUNTIME_MEMBER)
    };
} wp_factor_tree;

/* A loop over the factors of all runtimes, which declares its two variables. */
#define WP_EACH_FACTOR(runtime, factor)                                                            \
    for (wp_runtime runtime = 0; (runtime) < WP_RUNTIME_COUNT; (runtime)++)                        \
        for (wp_factor factor = 0; (factor) < WP_FACTOR_COUNT; (factor)++)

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
