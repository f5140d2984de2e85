/*
 * The ranks whose useful time makes up a chain. It keeps four, so that a chain fits a cache line.
 * Each time is exact while no more ranks than that have held the chain, and a lower bound after.
 */
#pragma once

#include "base/hash.h"

/* A word has the rank plus one in its low bits, and above them the time in units of 16 us. */
enum { WP_HOLDER_COUNT = 4, WP_HOLDER_RANK_BITS = 24, WP_HOLDER_UNIT_BITS = 14 };

/* The first word is the rank at which the chain ends. All zeros is nobody. */
typedef struct {
    uint64_t words[WP_HOLDER_COUNT];
} wp_holders;

WP_INLINE uint64_t wp_holder_tag(uint64_t word)
{
    return word & ((UINT64_C(1) << WP_HOLDER_RANK_BITS) - 1);
}

/* -1 for nobody. */
WP_INLINE int64_t wp_holder_rank(uint64_t word)
{
    return (int64_t)wp_holder_tag(word) - 1;
}

WP_INLINE int64_t wp_holder_ns(uint64_t word)
{
    return (int64_t)(word >> WP_HOLDER_RANK_BITS << WP_HOLDER_UNIT_BITS);
}

/* Ranks are credited with differences of this, so rounding errors never add up. */
WP_INLINE uint64_t wp_holder_credit(int64_t chain_ns)
{
    return (uint64_t)chain_ns >> WP_HOLDER_UNIT_BITS << WP_HOLDER_RANK_BITS;
}

/*
 * The last holder competes with the smallest for its place, with chances in proportion to their
 * times. So a rank that comes to matter late, and in small steps, still gets in.
 */
static inline void wp_holders_make_room(wp_holders *holders, uint64_t seed)
{
    uint64_t *smallest = &holders->words[1];
    for (int i = 2; i < WP_HOLDER_COUNT; i++)
        if (holders->words[i] < *smallest)
            smallest = &holders->words[i];
    uint64_t last = holders->words[0] >> WP_HOLDER_RANK_BITS;
    uint64_t least = *smallest >> WP_HOLDER_RANK_BITS;
    if (last >= least || (last && (wp_hash_word(WP_HASH_SEED, seed) >> 8) % (last + least) < last))
        *smallest = holders->words[0];
}

/* The chain passes to the rank with this tag. */
WP_INLINE void wp_holders_pass(wp_holders *holders, uint64_t tag, uint64_t seed)
{
    for (int i = 0; i < WP_HOLDER_COUNT; i++) {
        uint64_t word = holders->words[i];
        if (wp_holder_tag(word) == tag) {
            holders->words[i] = holders->words[0];
            holders->words[0] = word;
            return;
        }
    }
    wp_holders_make_room(holders, seed);
    holders->words[0] = tag;
}
