/* 64-bit hashes for identities and checksums. Not for secrets. */
#pragma once

#include "base/compiler.h"

/* Folds `value` into `hash`. For a given `hash`, different values give different results. */
WP_INLINE uint64_t wp_hash_word(uint64_t hash, uint64_t value)
{
    uint64_t mixed = (hash + value) * UINT64_C(0x9e3779b97f4a7c15);
    return mixed ^ (mixed >> 29);
}

#define WP_HASH_SEED UINT64_C(0xcbf29ce484222325)

/* FNV-1a. Stored results depend on it, so it never changes. */
static inline uint64_t wp_hash_bytes(uint64_t hash, const void *data, size_t size)
{
    for (const unsigned char *byte = data; size > 0; size--)
        hash = (hash ^ *byte++) * UINT64_C(0x100000001b3);
    return hash;
}
