/* A named region in a ledger. Its own process writes it, and the node's first reads it. */
#pragma once

#include "ledger/deferred.h"

enum { WP_REGION_NAME_LIMIT = 200, WP_REGION_LIMIT = 1024 };

/* The rank's time, and the longest of each kind of chain among its threads. */
typedef enum {
    WP_SPAN_ELAPSED,
    WP_SPAN_RANK_CHAIN,
    WP_SPAN_CRITICAL_PATH,
    WP_SPAN_OUTSIDE_OPENMP,
    WP_SPAN_COUNT
} wp_span;

/* For one thread, in the ledger's order. One that has none yet has had no time in the region. */
typedef struct {
    _Atomic wp_offset next;
    _Atomic int64_t useful_ns; /* while the region is open, less the thread's at its begin */
} wp_region_share;

typedef struct {
    _Atomic wp_offset next, first_share;
    _Atomic uint32_t version; /* odd while it changes */
    _Atomic bool open;
    _Atomic int64_t visits, unmatched_ends;
    _Atomic int64_t total_ns[WP_SPAN_COUNT]; /* of the visits that are over */
    _Atomic int64_t begin_ns[WP_SPAN_COUNT]; /* of the one that is not */
    _Atomic int64_t late_ns[WP_SPAN_COUNT];  /* what a visit's begin has learnt afterwards */
    /* Of the thread that began it. This means something only in the region's own process. */
    wp_deferred begin;
    char name[];
} wp_region;

/* The regions' part of a ledger. */
#define WP_REGIONS_PART "regions"
typedef struct {
    _Atomic wp_offset first;
    _Atomic bool refused; /* a name was too long, or one too many */
} wp_region_list;

/* Adds the part if the ledger has none. NULL if it is full. */
wp_region_list *wp_region_list_of(wp_segment *segment);
const wp_region *wp_first_region(wp_segment *segment);

/*
 * One thread at a time may change a ledger's regions. `now_ns` is the ledger's time. If that thread
 * has a slot in the ledger, its chains count when they are known, which may be later.
 */
wp_region *wp_region_add(wp_segment *segment, const char *name);
void wp_region_open(wp_segment *segment, wp_region *region, const wp_thread *thread,
                    int64_t now_ns);
void wp_region_close(wp_segment *segment, wp_region *region, const wp_thread *thread,
                     int64_t now_ns);

/* For one that stays open to the end, once all chains are known. */
void wp_region_settle(wp_region *region);

/*
 * Its figures so far, with the useful time of each of the first `count` threads. False if it kept
 * changing meanwhile; the figures may then be a visit apart.
 */
bool wp_region_read(wp_segment *segment, const wp_region *region, int64_t spans_ns[WP_SPAN_COUNT],
                    int64_t *useful_ns, size_t count);
