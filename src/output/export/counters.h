/*
 * A counter for each of any number of keys, in bounded memory. Those that find no room there are
 * kept in a file without a name, in $TMPDIR. All zeros is empty.
 */
#pragma once

#include "base/map.h"

typedef struct {
    wp_map near;
    uint64_t far_slots; /* 0 while there is no file */
    int descriptor;
} wp_counters;

/*
 * Adds 1 to the key's counter, and gives the sum. Keys are hashes, and there will be no more than
 * `most_keys`. 0, with errno, if that fails.
 */
uint64_t wp_counters_add(wp_counters *self, uint64_t key, uint64_t most_keys);

void wp_counters_release(wp_counters *self);
