/*
 * The ranks whose useful time makes up a chain, in half a cache line. While no more than seven have
 * held it, their times are exact. To make room for an eighth, all seven give up as much as the
 * smallest has (Misra and Gries' summary). So no rank, listed or not, lacks more than a seventh of
 * the time that is listed for nobody, in whatever order the work came.
 */
#pragma once

#include "base/compiler.h"

enum { WP_HOLDER_COUNT = 7, WP_HOLDER_WORDS = 4, WP_HOLDER_MOST_RANK_BITS = 24 };

/*
 * The words hold a header and then the entries, of 32 bits each. An entry has a rank plus one in
 * its low bits, and a time above them. The first is the rank at which the chain ends, with the time
 * that is *not* that rank's, so nothing changes as the chain grows. All zeros is nobody.
 */
typedef struct {
    uint64_t words[WP_HOLDER_WORDS];
} wp_holders;

typedef struct {
    int64_t rank; /* -1 for nobody */
    int64_t time_ns;
} wp_holder;

/* The same in all chains of a job. */
WP_INLINE int wp_holders_rank_bits(const wp_holders *holders)
{
    return (uint8_t)holders->words[0];
}

/* Times are in units of two to this power of ns, which grow with the chain. */
WP_INLINE int wp_holders_unit_bits(const wp_holders *holders)
{
    return (uint8_t)(holders->words[0] >> 8);
}

WP_INLINE uint32_t wp_holders_rank_mask(const wp_holders *holders)
{
    return (UINT32_C(1) << wp_holders_rank_bits(holders)) - 1;
}

WP_INLINE uint32_t wp_holders_entry(const wp_holders *holders, int index)
{
    return (uint32_t)(holders->words[(index + 1) / 2] >> (index % 2 ? 0 : 32));
}

/* In whole words, since to read a word that was just written in halves stalls the processor. */
WP_INLINE void wp_holders_set(wp_holders *holders, int index, uint32_t entry)
{
    uint64_t *word = &holders->words[(index + 1) / 2];
    *word = index % 2 ? *word >> 32 << 32 | entry : (uint64_t)entry << 32 | (uint32_t)*word;
}

/* Those of a chain that one rank of a job has made alone. */
static inline wp_holders wp_holders_of(int rank, int ranks)
{
    uint32_t tag = (uint32_t)rank + 1;
    int bits = WP_MIN(32 - __builtin_clz(tag | (uint32_t)ranks), WP_HOLDER_MOST_RANK_BITS);
    wp_holders alone = {{(uint64_t)bits}};
    wp_holders_set(&alone, 0, tag >> bits ? 0 : tag);
    return alone;
}

static inline wp_holder wp_holder_at(const wp_holders *holders, int index, int64_t chain_ns)
{
    uint32_t entry = wp_holders_entry(holders, index);
    uint64_t units = entry >> wp_holders_rank_bits(holders);
    int64_t time_ns = (int64_t)(units << wp_holders_unit_bits(holders));
    return (wp_holder){(int64_t)(entry & wp_holders_rank_mask(holders)) - 1,
                       index ? time_ns : WP_MAX(chain_ns - time_ns, 0)};
}

/* How much more than its listed time any rank may have held. 0 if the list is whole. */
static inline int64_t wp_holders_margin_ns(const wp_holders *holders, int64_t chain_ns)
{
    /* What an entry can have lost to all the changes of unit. */
    int64_t rounding_ns = INT64_C(2) << wp_holders_unit_bits(holders), unlisted_ns = chain_ns;
    for (int i = 0; i < WP_HOLDER_COUNT; i++)
        unlisted_ns -= wp_holder_at(holders, i, chain_ns).time_ns;
    int64_t each_ns = unlisted_ns / WP_HOLDER_COUNT;
    return each_ns > rounding_ns ? each_ns + rounding_ns : 0;
}

static inline wp_holders wp_holders_in_larger_units(wp_holders old, int rank_bits, int64_t chain_ns)
{
    int unit_bits = WP_MAX(32 + rank_bits - __builtin_clzll((uint64_t)chain_ns | 1), 0);
    wp_holders holders = {{(uint64_t)unit_bits << 8 | (uint64_t)rank_bits}};
    for (int i = 0; i < WP_HOLDER_COUNT; i++) {
        wp_holder holder = wp_holder_at(&old, i, chain_ns);
        int64_t units = holder.time_ns >> unit_bits;
        uint32_t kept = (uint32_t)(i ? units : (chain_ns >> unit_bits) - units);
        wp_holders_set(&holders, i, kept << rank_bits | (uint32_t)(holder.rank + 1));
    }
    return holders;
}

/* `last` is the entry of the rank that gives the chain up, with its own time. */
WP_INLINE void wp_holders_make_room(wp_holders *holders, uint32_t last, uint32_t mask)
{
    uint32_t least = last;
#pragma GCC unroll 6
    for (int i = 1; i < WP_HOLDER_COUNT; i++)
        least = WP_MIN(least, wp_holders_entry(holders, i));
    /* Only empty entries can be equal, and `last` takes the first of them. */
    uint32_t given_up = least & ~mask;
#pragma GCC unroll 6
    for (int i = 1; i < WP_HOLDER_COUNT; i++) {
        uint32_t entry = wp_holders_entry(holders, i), swap = (entry ^ last) & -(entry == least);
        wp_holders_set(holders, i, (entry ^ swap) - given_up);
        last ^= swap;
    }
}

/* Turns an entry's time into the rest of the `whole`, which is shifted as that time is. */
WP_INLINE uint32_t wp_holder_flip(uint32_t entry, uint32_t whole, uint32_t mask)
{
    return (whole - WP_MIN(entry & ~mask, whole)) | (entry & mask);
}

/*
 * The chain, which is this long, passes to the rank at which `next` ends. A rank is credited with
 * the whole units that the chain passed while it had it, so rounding errors do not add up.
 */
WP_INLINE void wp_holders_pass(wp_holders *holders, const wp_holders *next, int64_t chain_ns)
{
    int bits = wp_holders_rank_bits(next);
    uint32_t mask = wp_holders_rank_mask(next), tag = wp_holders_entry(next, 0) & mask;
    if ((wp_holders_entry(holders, 0) & mask) == tag)
        return;
    /* A window of following shifts the chains, and their holders mean nothing from then on. */
    chain_ns = WP_MAX(chain_ns, 0);
    if (WP_UNLIKELY(chain_ns >> wp_holders_unit_bits(holders) > UINT32_MAX >> bits ||
                    !holders->words[0]))
        *holders = wp_holders_in_larger_units(*holders, bits, chain_ns);
    uint32_t whole = (uint32_t)(chain_ns >> wp_holders_unit_bits(holders)) << bits;
    uint32_t last = wp_holder_flip(wp_holders_entry(holders, 0), whole, mask);
#pragma GCC unroll 6
    for (int i = 1; i < WP_HOLDER_COUNT; i++) {
        uint32_t entry = wp_holders_entry(holders, i);
        if ((entry & mask) == tag) {
            wp_holders_set(holders, i, last);
            wp_holders_set(holders, 0, wp_holder_flip(entry, whole, mask));
            return;
        }
    }
    wp_holders_make_room(holders, last, mask);
    wp_holders_set(holders, 0, whole | tag);
}
