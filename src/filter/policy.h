/*
 * Which functions are too short to be worth their hooks. Times are in any one unit. Each thread
 * gathers calls in a batch of its own, so that threads seldom write to the same memory.
 */
#pragma once

#include "base/compiler.h"

typedef enum {
    WP_FILTER_ABSOLUTE, /* short: a mean below the threshold */
    WP_FILTER_RELATIVE  /* short: more than the threshold below the mean of the others' means */
} wp_filter_method;

enum { WP_FILTER_BATCH_CALLS = 50 };

typedef struct {
    wp_filter_method method;
    _Atomic int64_t threshold; /* 0 filters nothing */
    int64_t least_calls;       /* before a function is judged */
    /* Over the functions that have been called and are not short. Only for the relative method. */
    _Atomic int64_t sum_of_means, function_count;
} wp_policy;

/* All that is known about one function. Start with zeros. */
typedef struct {
    _Atomic int64_t calls, time;
    _Atomic int64_t listed_mean; /* its part in sum_of_means; 0 before, negative once it is short */
} wp_evidence;

/* One thread's calls of one function that are not in its evidence yet. Start with zeros. */
typedef struct {
    _Atomic int64_t time;
    _Atomic int32_t calls;
    int32_t size; /* at which it is full; the first holds one call */
} wp_batch;

/* Adds a call, with its inclusive time. True if the batch is full. */
WP_INLINE bool wp_batch_add(wp_batch *batch, int64_t time)
{
    WP_BUMP(batch->time, time);
    WP_BUMP(batch->calls, 1);
    return WP_PEEK(batch->calls) >= batch->size;
}

/* Empties the batch into the evidence. True for the one caller that finds the function short. */
bool wp_policy_judge(wp_policy *policy, wp_evidence *evidence, wp_batch *batch);

static inline bool wp_evidence_is_short(const wp_evidence *evidence)
{
    return atomic_load(&evidence->listed_mean) < 0;
}

/* For the relative method: the mean of the means of the functions that are not short. */
int64_t wp_policy_mean_of_means(const wp_policy *policy);
