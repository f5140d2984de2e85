/* Chains grow on each thread, and merge where one waits for another. */
#pragma once

#include "ledger/holders.h"

/* The two chains that go on from rank to rank, in one cache line. Zeros merge as nothing. */
typedef struct {
    int64_t useful_ns;
    int64_t outside_openmp_ns;
    /* These two go with useful_ns. The first names the last tick on its path: see ticks.h. */
    uint64_t reference;
    wp_holders holders;
} wp_chain;

/* In `reference`: the path was useful at the very start of the last window of following. */
#define WP_BEGAN_USEFUL (UINT64_C(1) << 63)

WP_INLINE void wp_chain_merge(wp_chain *chain, const wp_chain *other)
{
    if (other->useful_ns > chain->useful_ns) {
        chain->useful_ns = other->useful_ns;
        chain->reference = other->reference;
        chain->holders = other->holders;
    }
    chain->outside_openmp_ns = WP_MAX(chain->outside_openmp_ns, other->outside_openmp_ns);
}

/* The lengths of all the longest chains that end at one point of one thread. */
typedef struct {
    int64_t within_rank_ns; /* of useful time, but through no wait for another rank */
    wp_chain across_ranks;
} wp_chains;

WP_INLINE void wp_chains_merge(wp_chains *chains, const wp_chains *other)
{
    wp_chain_merge(&chains->across_ranks, &other->across_ranks);
    chains->within_rank_ns = WP_MAX(chains->within_rank_ns, other->within_rank_ns);
}

/* Names a chain that is still on its way: see deferred.h. 0 is none. */
typedef uint32_t wp_step_id;
