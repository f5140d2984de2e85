/* Critical-path clocks: they advance on each thread, and merge where one waits for another. */
#pragma once

#include "runtime/holders.h"

/* The lengths of the longest chains that end at one point of one thread. Zeros merge as nothing. */
typedef struct {
    int64_t useful_ns;
    int64_t outside_openmp_ns;
    wp_holders holders; /* of useful_ns */
} wp_chain;

WP_INLINE void wp_chain_merge(wp_chain *chain, const wp_chain *other)
{
    if (other->useful_ns > chain->useful_ns) {
        chain->useful_ns = other->useful_ns;
        chain->holders = other->holders;
    }
    chain->outside_openmp_ns = WP_MAX(chain->outside_openmp_ns, other->outside_openmp_ns);
}

/* A chain on its way to a thread that waits for a message or a collective. */
typedef struct {
    uint64_t key; /* says for which */
    wp_chain chain;
} wp_mail;
