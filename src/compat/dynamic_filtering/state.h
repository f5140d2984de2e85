/* Score-P's compiler regions, and what each thread has done in them. */
#pragma once

#include "base/array.h"
#include "base/map.h"
#include "filter/policy.h"

#include <pthread.h>

typedef struct wp_region_timing wp_region_timing;

typedef struct {
    uint32_t handle;
    char *name, *symbol;
    /* It leaves OPEN once, for good. */
    _Atomic enum {
        WP_REGION_OPEN,
        WP_REGION_CLOSED, /* the gate lets no further call begin */
        WP_REGION_UNGATED /* a call has come past the gate, so it can never be closed */
    } access;
    wp_region_timing *timings; /* under the lock */
    _Alignas(WP_CACHE_LINE) wp_evidence evidence;
} wp_watched_region;

/* Of one region on one thread. */
struct wp_region_timing {
    _Alignas(WP_CACHE_LINE) wp_batch batch;
    wp_watched_region *region;
    wp_region_timing *next;
};

typedef struct {
    wp_region_timing *timing;
    uint64_t began_ticks;
} wp_open_region;

typedef struct wp_watched_thread {
    wp_map timings; /* by handle */
    WP_ARRAY(wp_open_region) open;
    /* The gate's. */
    wp_map passes, unhooked;
    struct wp_pass *entering;
    struct wp_watched_thread *next_idle;
} wp_watched_thread;

/* Held briefly, and never across a call of Score-P or the loader. */
extern pthread_mutex_t wp_filtering_lock;

/* `on_exit` is called as a thread ends. Its state then passes to a later thread. */
bool wp_filtering_state_open(void (*on_exit)(wp_watched_thread *thread));

extern WP_THREAD_LOCAL wp_watched_thread *wp_filtering_thread;
wp_watched_thread *wp_filtering_adopt_thread(void);

/* NULL for want of memory. */
WP_INLINE wp_watched_thread *wp_filtering_this_thread(void)
{
    return WP_LIKELY(wp_filtering_thread) ? wp_filtering_thread : wp_filtering_adopt_thread();
}

void wp_watch_region(uint32_t handle, const char *name, const char *symbol);

/* NULL unless the region is being watched. */
wp_region_timing *wp_timing_of(wp_watched_thread *thread, uint32_t handle);

typedef struct {
    const wp_watched_region *region;
    int64_t calls, ticks;
} wp_region_total;

/* The regions that have been called, by handle. The caller frees them. NULL for want of memory. */
wp_region_total *wp_region_totals(size_t *count);
