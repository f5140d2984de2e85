/* A thread's perf event, whose samples the kernel puts into a ring without any signal. */
#pragma once

#include "sampling/registers.h"

#include <linux/perf_event.h>
#include <sys/types.h>

/* The first is what the kernel allows an ordinary user for each CPU. */
enum { WP_MOST_RING_BYTES = 512 << 10, WP_LEAST_RING_BYTES = 128 << 10 };

/* All zeros is none. */
typedef struct {
    struct perf_event_mmap_page *page; /* the ring follows it */
    size_t bytes;                      /* of the ring */
} wp_perf_ring;

/*
 * Opens an event for a thread, or for the caller if `tid` is 0, with as large a ring as the limit
 * on locked memory allows. The event lasts while the ring is mapped. Gives its descriptor, or -1
 * with errno set.
 */
int wp_perf_ring_open(wp_perf_ring *ring, pid_t tid, int64_t period_ns, bool sees_kernel,
                      size_t most_bytes);

/*
 * Gives 0 if that would succeed, or an errno. It leaves an event open: a node's first takes some
 * 15 ms, and later ones do not.
 */
int wp_perf_probe(bool sees_kernel);

void wp_perf_ring_unmap(wp_perf_ring *ring);

static inline const _Atomic uint64_t *wp_perf_ring_head(const wp_perf_ring *ring)
{
    return (const _Atomic uint64_t *)&ring->page->data_head;
}

typedef struct {
    enum { WP_PERF_OTHER, WP_PERF_SAMPLE, WP_PERF_LOSS, WP_PERF_EXEC } kind;
    uint64_t end; /* the ring's position after it */
    int64_t time_ns, lost;
    bool is_in_kernel;
    uint64_t registers[WP_REGISTERS];
    uint64_t first_word, word_count; /* of its stack, in the ring */
} wp_perf_record;

/* The oldest record, which stays until wp_perf_ring_drop. False if there is none. */
bool wp_perf_ring_peek(const wp_perf_ring *ring, wp_perf_record *record);
void wp_perf_ring_drop(const wp_perf_ring *ring, const wp_perf_record *record);

/* Gives the number of words, which take at most a sixteenth of the ring. */
size_t wp_perf_record_copy_stack(const wp_perf_ring *ring, const wp_perf_record *record,
                                 uint64_t *words);
