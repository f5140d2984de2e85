#include "output/export/counters.h"

#include "base/files.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { NEAR_LIMIT = (1 << 16) - 1 };

/* A hole in the file is a free one. */
typedef struct {
    uint64_t key, count;
} slot;

static bool open_file(wp_counters *self, uint64_t most_keys)
{
    const char *scratch = getenv("TMPDIR");
    char path[PATH_MAX];
    if (!wp_path(path, "%s/wattpath-XXXXXX", scratch && *scratch ? scratch : P_tmpdir) ||
        (self->descriptor = mkstemp(path)) < 0)
        return false;
    unlink(path);
    self->far_slots = most_keys + most_keys / 2 + 1;
    return true;
}

static uint64_t add_far(const wp_counters *self, uint64_t key)
{
    for (uint64_t step = 0; step < self->far_slots; step++) {
        slot found = {0};
        off_t offset = (off_t)((key % self->far_slots + step) % self->far_slots * sizeof found);
        if (pread(self->descriptor, &found, sizeof found, offset) < 0)
            return 0;
        if (found.count && found.key != key)
            continue;
        found = (slot){key, found.count + 1};
        return pwrite(self->descriptor, &found, sizeof found, offset) == sizeof found ? found.count
                                                                                      : 0;
    }
    errno = ENOSPC;
    return 0;
}

uint64_t wp_counters_add(wp_counters *self, uint64_t key, uint64_t most_keys)
{
    uintptr_t count = (uintptr_t)wp_map_get(&self->near, key);
    if (count || self->near.count < NEAR_LIMIT)
        return wp_map_put(&self->near, key, (void *)(count + 1)) ? count + 1 : 0;
    return self->far_slots || open_file(self, most_keys) ? add_far(self, key) : 0;
}

void wp_counters_release(wp_counters *self)
{
    wp_map_clear(&self->near, NULL);
    if (self->far_slots)
        close(self->descriptor);
    *self = (wp_counters){0};
}
