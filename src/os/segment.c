#include "os/segment.h"

#include "base/clock.h"
#include "base/hash.h"
#include "os/limits.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <unistd.h>

/* UCX hooks shmat and shmdt, and its hooks use freed memory once its destructor has run. */
static wp_segment *map_shared(int id)
{
    void *memory = (void *)syscall(SYS_shmat, id, NULL, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

bool wp_segments_fit(size_t size)
{
    enum { LARGEST_SHARE = 32 };
    bool fit = size <= wp_address_room() / LARGEST_SHARE;
    if (!fit)
        errno = ENOMEM;
    return fit;
}

wp_segment *wp_segment_create(size_t size, bool shared)
{
    if (!wp_segments_fit(size))
        return NULL;
    wp_segment *segment;
    int id = -1;
    if (shared) {
        id = shmget(IPC_PRIVATE, size, IPC_CREAT | SHM_NORESERVE | 0600);
        if (id < 0)
            return NULL;
        segment = map_shared(id);
        int cause = errno;
        /* Linux still lets others attach until the last process has detached. */
        shmctl(id, IPC_RMID, NULL);
        errno = cause;
    } else {
        void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        segment = memory == MAP_FAILED ? NULL : memory;
    }
    if (!segment)
        return NULL;
    madvise(segment, size, MADV_DONTDUMP);
    segment->name.id = id;
    segment->name.token = wp_hash_word((uint64_t)getpid() << 40, (uint64_t)wp_monotonic_ns());
    segment->size = size;
    atomic_store(&segment->used, WP_SEGMENT_ROOT);
    return segment;
}

size_t wp_segment_fair_size(size_t size, int ranks)
{
    enum { SHARE = 512, LEAST_BYTES = 1 << 20 };
    return WP_MIN(size, WP_MAX(wp_address_room() / SHARE / (size_t)WP_MAX(ranks, 1), LEAST_BYTES));
}

wp_segment *wp_segment_attach(wp_segment_name name)
{
    wp_segment *segment = map_shared((int)name.id);
    if (!segment)
        return NULL;
    /* In another namespace, the same id is somebody else's segment. */
    if (segment->name.token != name.token) {
        syscall(SYS_shmdt, segment);
        errno = EIDRM;
        return NULL;
    }
    madvise(segment, segment->size, MADV_DONTDUMP);
    return segment;
}

wp_segment_word wp_segment_word_of(const wp_segment *segment)
{
    wp_segment_word word;
    snprintf(word.text, sizeof word.text, "%" PRId64 ".%" PRIu64, segment->name.id,
             segment->name.token);
    return word;
}

wp_segment *wp_segment_attach_word(const char *word)
{
    char *rest;
    int64_t id = word ? strtoll(word, &rest, 10) : -1;
    if (id < 0 || *rest != '.')
        return NULL;
    return wp_segment_attach((wp_segment_name){id, strtoull(rest + 1, NULL, 10)});
}

void wp_segment_detach(wp_segment *segment)
{
    if (!segment)
        return;
    if (segment->name.id >= 0)
        syscall(SYS_shmdt, segment);
    else
        munmap(segment, segment->size);
}

wp_offset wp_segment_allocate(wp_segment *segment, size_t size)
{
    size = (size + WP_CACHE_LINE - 1) / WP_CACHE_LINE * WP_CACHE_LINE;
    uint64_t offset = atomic_fetch_add(&segment->used, size);
    return offset + size <= segment->size ? (wp_offset)offset : 0;
}
