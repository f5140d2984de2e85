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
 * An entry has a rank plus one in its low bits, and a time above them. The first is the rank at
 * which the chain ends, with the time that is *not* that rank's, so nothing changes as the chain
 * grows. All zeros is nobody.
 */
typedef union {
    struct {
        uint16_t rank_bits; /* the same in all chains of a job */
        uint16_t unit_bits; /* times are in units of 2^unit_bits ns, which grow with the chain */
        uint32_t entries[WP_HOLDER_COUNT];
    };
    uint64_t words[WP_HOLDER_WORDS];
} wp_holders;

typedef struct {
    int64_t rank; /* -1 for nobody */
    int64_t time_ns;
} wp_holder;

/* Those of a chain that one rank of a job has made alone. */
static inline wp_holders wp_holders_of(int rank, int ranks)
{
    uint32_t tag = (uint32_t)rank + 1;
    int bits = WP_MIN(32 - __builtin_clz(tag | (uint32_t)ranks), WP_HOLDER_MOST_RANK_BITS);
    return (wp_holders){.rank_bits = (uint16_t)bits, .entries = {tag >> bits ? 0 : tag}};
}

WP_INLINE uint32_t wp_holders_rank_mask(const wp_holders *holders)
{
    return (UINT32_C(1) << holders->rank_bits) - 1;
}

static inline wp_holder wp_holder_at(const wp_holders *holders, int index, int64_t chain_ns)
{
    uint32_t entry = holders->entries[index];
    int64_t time_ns = (int64_t)((uint64_t)(entry >> holders->rank_bits) << holders->unit_bits);
    return (wp_holder){(int64_t)(entry & wp_holders_rank_mask(holders)) - 1,
                       index ? time_ns : WP_MAX(chain_ns - time_ns, 0)};
}

/* How much more than its listed time any rank may have held. 0 if the list is whole. */
static inline int64_t wp_holders_margin_ns(const wp_holders *holders, int64_t chain_ns)
{
    /* What an entry can have lost to all the changes of unit. */
    int64_t rounding_ns = INT64_C(2) << holders->unit_bits, unlisted_ns = chain_ns;
    for (int i = 0; i < WP_HOLDER_COUNT; i++)
        unlisted_ns -= wp_holder_at(holders, i, chain_ns).time_ns;
    int64_t each_ns = unlisted_ns / WP_HOLDER_COUNT;
    return each_ns > rounding_ns ? each_ns + rounding_ns : 0;
}

static inline void wp_holders_enlarge_unit(wp_holders *holders, uint64_t chain_ns)
{
    int bits = holders->rank_bits, unit_bits = 64 - __builtin_clzll(chain_ns) - (32 - bits);
    uint32_t mask = wp_holders_rank_mask(holders);
    for (int i = 0; i < WP_HOLDER_COUNT; i++) {
        uint64_t units = (uint64_t)wp_holder_at(holders, i, (int64_t)chain_ns).time_ns >> unit_bits;
        uint32_t kept = (uint32_t)(i ? units : (chain_ns >> unit_bits) - units);
        holders->entries[i] = kept << bits | (holders->entries[i] & mask);
    }
    holders->unit_bits = (uint16_t)unit_bits;
}

/* `last` is the entry of the rank that gives the chain up, with its own time. */
static inline void wp_holders_make_room(wp_holders *holders, uint32_t last, uint32_t mask)
{
    uint32_t least = last;
#pragma GCC unroll 6
    for (int i = 1; i < WP_HOLDER_COUNT; i++)
        least = WP_MIN(least, holders->entries[i]);
    /* Only empty entries can be equal, and `last` takes the first of them. */
    uint32_t given_up = least & ~mask;
#pragma GCC unroll 6
    for (int i = 1; i < WP_HOLDER_COUNT; i++) {
        uint32_t entry = holders->entries[i];
        holders->entries[i] = (entry == least ? last : entry) - given_up;
        last = entry == least ? least : last;
    }
}

/*
 * The chain, which is this long, passes to the rank at which `next` ends. A rank is credited with
 * the whole units that the chain passed while it had it, so rounding errors do not add up.
 */
WP_INLINE void wp_holders_pass(wp_holders *holders, const wp_holders *next, int64_t chain_ns)
{
    int bits = next->rank_bits;
    uint32_t mask = wp_holders_rank_mask(next), tag = next->entries[0] & mask;
    if ((holders->entries[0] & mask) == tag)
        return;
    holders->rank_bits = (uint16_t)bits;
    uint64_t length_ns = (uint64_t)WP_MAX(chain_ns, 0);
    if (WP_UNLIKELY(length_ns >> holders->unit_bits >> (32 - bits)))
        wp_holders_enlarge_unit(holders, length_ns);
    uint32_t whole = (uint32_t)(length_ns >> holders->unit_bits) << bits;
    uint32_t first = holders->entries[0];
    uint32_t last = (whole - WP_MIN(first & ~mask, whole)) | (first & mask);
#pragma GCC unroll 6
    for (int i = 1; i < WP_HOLDER_COUNT; i++) {
        uint32_t entry = holders->entries[i];
        if ((entry & mask) == tag) {
            holders->entries[i] = last;
            holders->entries[0] = (whole - WP_MIN(entry & ~mask, whole)) | tag;
            return;
        }
    }
    wp_holders_make_room(holders, last, mask);
    holders->entries[0] = whole | tag;
}
