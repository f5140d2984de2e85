/* The places in the program at which a thread has waited, and for how long. */
#pragma once

#include "code/addresses.h"
#include "ledger/ledger.h"

/* What a thread waits in, if not in an MPI call. The numbers follow those of the calls. */
enum {
    WP_CONSTRUCT_PARALLEL = WP_CALL_COUNT, /* its fork, and its closing barrier */
    WP_CONSTRUCT_SERIAL,                   /* a worker's wait for this parallel region to begin */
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
} wp_site;

WP_INLINE uint64_t wp_site_key(const void *address, int kind)
{
    return (uintptr_t)address << 10 | (uint64_t)kind;
}
_Static_assert(WP_CONSTRUCT_END <= 1 << 10, "a kind must fit in a key");

/* Never fails. Past a limit, all new places of a kind share one site. */
WP_EXPORT wp_site *wp_site_open(wp_thread *thread, const void *address, int kind);

/*
 * Between two waits at one place, a real program pushes its site out of the cache. These two steps
 * bring it back while other work goes on, if there is some after each.
 */
WP_INLINE void wp_site_expect(const wp_thread *thread, const void *address, int kind)
{
    wp_map_prefetch(&thread->sites, wp_site_key(address, kind));
}

/* NULL if the site is not open yet. */
WP_INLINE wp_site *wp_site_prefetch(const wp_thread *thread, const void *address, int kind)
{
    wp_site *site = wp_map_get(&thread->sites, wp_site_key(address, kind));
    __builtin_prefetch(site);
    return site;
}

WP_INLINE void wp_site_count(wp_site *site, int64_t time_ns)
{
    WP_BUMP(site->waits, 1);
    WP_BUMP(site->time_ns, time_ns);
}

/* For the calling thread. `address` is a return address or NULL; `kind` a call or a construct. */
WP_INLINE void wp_site_add(wp_thread *thread, const void *address, int kind, int64_t time_ns)
{
    wp_site *site = wp_map_get(&thread->sites, wp_site_key(address, kind));
    wp_site_count(WP_LIKELY(site) ? site : wp_site_open(thread, address, kind), time_ns);
}
