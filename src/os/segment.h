/*
 * Memory that processes of one node share. It is a System V segment that is marked for removal at
 * once: it leaves nothing behind however the job ends, holds no descriptor, and cannot raise
 * SIGBUS when /dev/shm is full. Pages cost memory only once they are touched.
 */
#pragma once

#include "base/compiler.h"

/* What another process needs in order to attach. Plain data, to be sent. */
typedef struct {
    int64_t id; /* negative if the segment is not shared */
    uint64_t token;
} wp_segment_name;

typedef struct {
    _Alignas(WP_CACHE_LINE) wp_segment_name name;
    uint64_t size;
    _Atomic uint64_t used;
} wp_segment;

/* A place in a segment, which means the same in every process. 0 is nowhere. */
typedef uint32_t wp_offset;

/* Whether mapping these bytes leaves the program its room under `ulimit -v`. Sets errno if not. */
bool wp_segments_fit(size_t size);

/* Zeroed memory of less than 4 GiB that fits, or NULL with errno set. */
wp_segment *wp_segment_create(size_t size, bool shared);

/*
 * `size`, or less where `ulimit -v` is set: a node's first rank maps one such segment for each of
 * its `ranks`, and that must leave the program its room.
 */
size_t wp_segment_fair_size(size_t size, int ranks);

/* NULL with errno set if the segment is gone, or belongs to another IPC namespace. */
wp_segment *wp_segment_attach(wp_segment_name name);

/* The name as a word, for a variable or a command line; and the segment of such a word, or NULL. */
typedef struct {
    char text[48];
} wp_segment_word;
wp_segment_word wp_segment_word_of(const wp_segment *segment);
wp_segment *wp_segment_attach_word(const char *word);

void wp_segment_detach(wp_segment *segment);

/* Zeroed whole cache lines, never given back, or 0 when full. Any thread or process may call. */
wp_offset wp_segment_allocate(wp_segment *segment, size_t size);

/* Where the first allocation lies. */
#define WP_SEGMENT_ROOT ((wp_offset)sizeof(wp_segment))

WP_INLINE void *wp_segment_at(wp_segment *segment, wp_offset offset)
{
    return offset ? (char *)segment + offset : NULL;
}
