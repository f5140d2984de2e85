/* The places in the program at which a thread has waited, and for how long. */
#pragma once

#include "code/addresses.h"
#include "ledger/unloads.h"

/* What a thread waits in, if not in an MPI call. The numbers follow those of the calls. */
enum {
    WP_CONSTRUCT_PARALLEL = WP_CALL_COUNT, /* the wait for it, its fork, and its closing barrier */
    WP_CONSTRUCT_LAST_IDLE,                /* a worker's wait after its last region */
    WP_CONSTRUCT_BARRIER,
    WP_CONSTRUCT_WORKSHARING, /* the barrier that ends a loop, sections or single */
    WP_CONSTRUCT_REDUCTION,
    WP_CONSTRUCT_TASKWAIT,
    WP_CONSTRUCT_TASKGROUP,
    WP_CONSTRUCT_CRITICAL,
    WP_CONSTRUCT_LOCK,
    WP_CONSTRUCT_ORDERED,
    WP_CONSTRUCT_ATOMIC,
    WP_CONSTRUCT_END
};

const char *wp_site_kind_name(int kind);

typedef struct {
    wp_offset next, module; /* the module is 0 for an unknown place */
    int32_t kind;
    uint64_t address; /* a return address, as the module's file has it */
    _Atomic int64_t waits, time_ns;
    _Atomic int64_t idle_ns; /* the part of a worker's time before the parallel region began */
    /* What is not the runtime's own time: see wp_site_divide. */
    _Atomic int64_t for_work_ns, undivided_ns;
} wp_site;
_Static_assert(sizeof(wp_site) <= WP_CACHE_LINE, "a wait touches one line");

WP_INLINE uint64_t wp_site_key(const void *address, int kind)
{
    return (uintptr_t)address << 10 | (uint64_t)kind;
}
_Static_assert(WP_CONSTRUCT_END <= 1 << 10, "a kind must fit in a key");

/* NULL if the site is not open, or a library was unloaded since. */
WP_INLINE wp_site *wp_site_find(const wp_thread *thread, const void *address, int kind)
{
    return WP_LIKELY(thread->sites_unloads == wp_unloads())
               ? wp_map_get(&thread->sites, wp_site_key(address, kind))
               : NULL;
}

WP_EXPORT wp_site *wp_site_open(wp_thread *thread, const void *address, int kind, int64_t time_ns);

/*
 * Between two waits at one place, a real program pushes its site out of the cache. These two steps
 * bring it back while other work goes on, if there is some after each.
 */
WP_INLINE void wp_site_expect(const wp_thread *thread, const void *address, int kind)
{
    wp_map_prefetch(&thread->sites, wp_site_key(address, kind));
}

/* Gives what wp_site_find does. */
WP_INLINE wp_site *wp_site_prefetch(const wp_thread *thread, const void *address, int kind)
{
    wp_site *site = wp_site_find(thread, address, kind);
    __builtin_prefetch(site);
    return site;
}

WP_INLINE void wp_site_count(wp_site *site, int64_t time_ns)
{
    WP_BUMP(site->waits, 1);
    WP_BUMP(site->time_ns, time_ns);
}

/*
 * Says what some of a site's time was spent on. `for_work_ns` is what the thread's chain of useful
 * time has gained, and so would have been waited even for a runtime that took no time.
 * `undivided_ns` went on a thread that was in MPI, or cannot be told. The rest is the runtime's
 * own.
 */
WP_INLINE void wp_site_divide(wp_site *site, int64_t for_work_ns, int64_t undivided_ns)
{
    WP_BUMP(site->for_work_ns, for_work_ns);
    WP_BUMP(site->undivided_ns, undivided_ns);
}

/*
 * The calling thread's site for a wait of `time_ns`. `address` is a return address or NULL; `kind`
 * a call or a construct. Never fails, and a site lasts as long as its ledger.
 */
WP_INLINE wp_site *wp_site_for(wp_thread *thread, const void *address, int kind, int64_t time_ns)
{
    wp_site *site = wp_site_find(thread, address, kind);
    return WP_LIKELY(site) ? site : wp_site_open(thread, address, kind, time_ns);
}

WP_INLINE void wp_site_add(wp_thread *thread, const void *address, int kind, int64_t time_ns)
{
    wp_site_count(wp_site_for(thread, address, kind, time_ns), time_ns);
}
