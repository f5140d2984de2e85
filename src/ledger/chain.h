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
/*
 * A sample holds its thread up, and so would win each merge of chains that are level. A tick is
 * untried until its thread has next waited. If it wins by little meanwhile, it is marked as close.
 */
#define WP_TICK_UNTRIED (UINT64_C(1) << 62)
#define WP_TICK_CLOSE (UINT64_C(1) << 61)
#define WP_TICK_BITS (WP_TICK_CLOSE - 1)
enum { WP_CLOSE_NS = 50000 };

/* The reference of a chain that is `lead_ns` longer than its rival. */
WP_INLINE uint64_t wp_winning_reference(uint64_t winner, uint64_t rival, int64_t lead_ns)
{
    if (WP_LIKELY(!((winner | rival) & (WP_TICK_UNTRIED | WP_TICK_CLOSE))))
        return winner;
    if (!((winner ^ rival) & WP_TICK_BITS))
        return winner | (rival & WP_TICK_CLOSE);
    return winner & WP_TICK_UNTRIED && lead_ns < WP_CLOSE_NS ? winner | WP_TICK_CLOSE : winner;
}

WP_INLINE void wp_chain_merge(wp_chain *chain, const wp_chain *other)
{
    int64_t lead_ns = other->useful_ns - chain->useful_ns;
    if (lead_ns > 0) {
        chain->useful_ns = other->useful_ns;
        chain->reference = wp_winning_reference(other->reference, chain->reference, lead_ns);
        chain->holders = other->holders;
    } else {
        chain->reference = wp_winning_reference(chain->reference, other->reference, -lead_ns);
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
