/* The longest chain of a run, from what each rank has estimated of its own. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    int64_t length_ns;
    int64_t uncertainty_ns; /* half the width of a 95% interval; 0 if the length is exact */
} wp_chain_estimate;

typedef struct {
    int64_t length_ns, least_ns, most_ns;
} wp_chain_interval;

/*
 * The largest of many noisy estimates is too large, so this is a weighted mean of those that could
 * be the longest. The ranks' errors are correlated, so the mean is no more certain than they are.
 * The chain is known to be from `least_ns` to `most_ns` long; the second wins if they conflict.
 */
wp_chain_interval wp_longest_chain(const wp_chain_estimate *ranks, size_t count, int64_t least_ns,
                                   int64_t most_ns);

/* `least_ns`, or the longest of the exact chains if that is more. */
int64_t wp_longest_exact_chain_ns(const wp_chain_estimate *ranks, size_t count, int64_t least_ns);

/* The further of the interval's ends. */
int64_t wp_chain_uncertainty_ns(const wp_chain_interval *interval);
