/* A thread's perf event, whose samples the kernel puts into a ring without any signal. */
#pragma once

#include "sampling/registers.h"

#include <linux/perf_event.h>
#include <sys/types.h>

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
int wp_perf_ring_open(wp_perf_ring *ring, pid_t tid, int64_t period_ns, bool sees_kernel);

/*
 * Gives 0 if that would succeed, or an errno. It leaves an event open: a node's first takes some
 * 15 ms, and later ones do not.
 */
int wp_perf_probe(bool sees_kernel);

/* Maps the same ring in another process. */
bool wp_perf_ring_map(wp_perf_ring *ring, int descriptor, size_t bytes);
void wp_perf_ring_unmap(wp_perf_ring *ring);

static inline const _Atomic uint64_t *wp_perf_ring_head(const wp_perf_ring *ring)
{
    return (const _Atomic uint64_t *)&ring->page->data_head;
}

/* A stack as it was at one moment. Its words may wrap around the end of a ring. */
typedef struct {
    uint64_t registers[WP_REGISTERS];
    const uint64_t *ring;
    uint64_t mask, first, count; /* in words */
} wp_stack_view;

/* False unless the copy holds a word at that address. */
static inline bool wp_stack_view_read(const wp_stack_view *stack, uint64_t address, uint64_t *word)
{
    uint64_t offset = address - stack->registers[WP_REGISTER_SP], index = offset / sizeof *word;
    if (index >= stack->count || offset % sizeof *word)
        return false;
    *word = stack->ring[(stack->first + index) & stack->mask];
    return true;
}

typedef struct {
    enum { WP_PERF_OTHER, WP_PERF_SAMPLE, WP_PERF_LOSS, WP_PERF_EXEC } kind;
    uint64_t end; /* the ring's position after it */
    int64_t time_ns, period_ns, lost;
    bool is_in_kernel;
    wp_stack_view stack;
} wp_perf_record;

/* The oldest record, which stays until wp_perf_ring_drop. False if there is none. */
bool wp_perf_ring_peek(const wp_perf_ring *ring, wp_perf_record *record);
void wp_perf_ring_drop(const wp_perf_ring *ring, const wp_perf_record *record);
