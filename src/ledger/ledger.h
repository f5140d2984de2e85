/*
 * Everything that one process has measured, in a segment of its own. Each figure has one writer.
 * The node's first rank attaches to read it, both to sample and to save, so neither needs MPI.
 */
#pragma once

#include "base/clock.h"
#include "base/hash.h"
#include "base/list.h"
#include "base/map.h"
#include "ledger/calls.h"
#include "ledger/chain.h"
#include "ledger/polling.h"
#include "ledger/stand.h"
#include "ledger/stopwatch.h"
#include "os/segment.h"

/* Bin 0 holds calls without data; bin k those with 2^(k-1) to 2^k - 1 bytes. */
enum { WP_SIZE_BINS = 48 };

typedef struct {
    _Atomic uint64_t calls, bytes;
    _Atomic int64_t time_ns;
} wp_size_bin;

/* One thread's use of one MPI call. */
typedef struct {
    wp_offset next;
    int32_t call;
    wp_size_bin bins[WP_SIZE_BINS];
} wp_tally;

/* What the process has sent to one rank of MPI_COMM_WORLD. */
typedef struct {
    wp_offset next;
    int32_t peer;
    _Atomic uint64_t messages, bytes;
} wp_traffic;

/* Who has a slot: see slots.h. */
typedef struct {
    struct wp_occupant *occupant; /* the thread that has it now, if any */
    struct wp_slot_keeper *keeper;
    bool is_free;
    wp_link link;            /* among the free slots */
    int64_t left_ns;         /* its time is accounted for up to here, as wp_now_ns */
    int64_t worked_since_ns; /* as wp_clock_now_ns, if its thread worked before it came; or -1 */
    int64_t free_from_ns;    /* for a thread that started after this, as wp_monotonic_ns */
} wp_tenancy;

/* A thread's slot in the ledger. */
typedef struct wp_thread {
    /* Only the ledger changes these: see thread_state.h. */
    wp_stopwatch useful, outside_openmp;
    uint32_t waits_in; /* a bit for each wp_wait_kind */
    wp_step_id step;   /* what its chain has yet to learn from other ranks */
    /* How far each chain is ahead of the thread's own stopwatch. Only a merge changes these. */
    _Atomic int64_t useful_lead_ns, outside_openmp_lead_ns, within_rank_lead_ns;
    _Atomic uint64_t reference;
    _Atomic uint64_t holders[WP_HOLDER_WORDS];
    /* What its waits would have added to the two leads while the path was not followed. */
    _Atomic int64_t estimated_useful_ns, estimated_outside_openmp_ns;
    _Atomic wp_offset next, first_tally, first_site;
    _Atomic int32_t tid; /* 0 once it has ended */
    _Atomic int32_t first_cpu;
    _Atomic int64_t effort, timed_effort_ns; /* see overhead.h */
    wp_stopwatch leading;                    /* an outermost parallel region that has workers */
    _Atomic int32_t most_workers;            /* in any of those */
    _Atomic int64_t waited_before_ns, led_before_ns; /* as its present thread found the slot */
    _Atomic int64_t leads_since_ns;                  /* as wp_clock_now_ns, while `leading` runs */
    wp_stand stand;

    /* The rest means something only in the thread's own process. */
    const void *open_frame; /* of the MPI call that it is in, if any */
    int open_call;
    const void *open_return;        /* that call's return address */
    int64_t open_outside_openmp_ns; /* at its entry */
    wp_polling polling;
    wp_tenancy tenancy;
    uint32_t sites_unloads;        /* the wp_unloads() for which `sites` holds */
    wp_map sites, sites_by_file;   /* by the address in memory, and in the module's file */
    int64_t until_next_site_ns;    /* see sites.c */
    struct wp_thread_waits *waits; /* in MPI */
    wp_tally *tallies[WP_CALL_COUNT];
} wp_thread;

typedef struct {
    wp_clock clock;
    int32_t pid, rank, ranks;
    int64_t pid_namespace;
    /* Every other time in the ledger is read from this watch, and stands still when it does. */
    wp_stopwatch measured;
    _Atomic int64_t stopped_ns; /* how long it had stood when it last started */
    _Atomic bool finished;
    _Atomic bool is_terminated; /* it has had SIGTERM */
    _Atomic int64_t gone_ns;    /* as wp_clock_now_ns: when its process was found dead; or 0 */
    _Atomic wp_offset first_thread, first_traffic, first_part;
    _Atomic int64_t missed_chains;
    /* The job has followed the critical path only in windows. */
    _Atomic bool estimates;
    _Atomic int64_t followed_ns, uncertainty_ns;
    _Atomic bool overflowed, has_unlisted_sites, openmp_unobserved;
    char unobserved_reason[256];            /* set before openmp_unobserved is */
    _Atomic bool unmodelled[WP_CALL_COUNT]; /* beyond those that always are */
    _Alignas(WP_CACHE_LINE) wp_noted_requests requests;
} wp_ledger;

static inline wp_ledger *wp_ledger_in(wp_segment *segment)
{
    return wp_segment_at(segment, WP_SEGMENT_ROOT);
}

/* What a link of a list leads to, or NULL. */
static inline void *wp_follow(wp_segment *segment, const _Atomic wp_offset *link)
{
    return wp_segment_at(segment, atomic_load(link));
}

/* Zeroed memory. If there is none left it gives NULL, and marks the ledger as overflowed. */
void *wp_ledger_allocate(wp_segment *segment, size_t size, wp_offset *offset);

/* Steps through a list in a segment, whose items have a `next`. */
/* NOLINTBEGIN(bugprone-macro-parentheses): it declares the item. */
#define WP_EACH_LINKED(type, item, segment, first)                                                 \
    for (type *item = wp_segment_at(segment, first); item;                                         \
         item = wp_segment_at(segment, item->next))
/* NOLINTEND(bugprone-macro-parentheses) */
#define WP_EACH_THREAD(thread, segment)                                                            \
    WP_EACH_LINKED (const wp_thread, thread, segment, wp_ledger_in(segment)->first_thread)

/*
 * A source keeps its own figures in a part of the ledger, under a name that no other has. Adding
 * gives zeroed memory, or NULL when the ledger is full. Both are safe in a signal handler.
 */
void *wp_ledger_add_part(wp_segment *segment, const char *name, size_t size);
/* NULL if there is none. */
void *wp_ledger_part(wp_segment *segment, const char *name);

/* The time that it has measured so far. */
int64_t wp_ledger_latest_ns(const wp_ledger *ledger);

/* For the node's first rank: the ledger's process is dead, so its times stand still from now. */
void wp_ledger_halt(wp_ledger *ledger);

/* The longest that end at any thread of a rank, with or without what is estimated of them. */
WP_EXPORT wp_chains wp_ledger_chains(wp_segment *segment, int64_t now_ns, bool estimates);

WP_INLINE wp_size_bin *wp_tally_bin(wp_tally *tally, uint64_t bytes)
{
    int index = bytes ? 64 - __builtin_clzll(bytes) : 0;
    return &tally->bins[WP_MIN(index, WP_SIZE_BINS - 1)];
}

WP_INLINE void wp_tally_add(wp_tally *tally, uint64_t bytes, int64_t time_ns)
{
    wp_size_bin *bin = wp_tally_bin(tally, bytes);
    WP_BUMP(bin->calls, 1);
    WP_BUMP(bin->bytes, bytes);
    WP_BUMP(bin->time_ns, time_ns);
}

/* Gives a call a new size. It may be in another thread's tally, so only their sums make sense. */
WP_INLINE void wp_tally_move(wp_tally *tally, uint64_t old_bytes, uint64_t bytes, int64_t time_ns)
{
    wp_tally_add(tally, bytes, time_ns);
    wp_size_bin *bin = wp_tally_bin(tally, old_bytes);
    WP_BUMP(bin->calls, UINT64_MAX);
    WP_BUMP(bin->bytes, 0 - old_bytes);
    WP_BUMP(bin->time_ns, -time_ns);
}

WP_INLINE void wp_thread_set_holders(wp_thread *thread, const wp_holders *holders)
{
#pragma GCC unroll 4
    for (int i = 0; i < WP_HOLDER_WORDS; i++)
        WP_POKE(thread->holders[i], holders->words[i]);
}

/* For a slot that is new, before it has a chain. */
static inline void wp_thread_name_rank(wp_thread *thread, int rank, int ranks)
{
    wp_holders alone = wp_holders_of(rank, ranks);
    wp_thread_set_holders(thread, &alone);
}

WP_INLINE int64_t wp_thread_useful_ns(const wp_thread *thread, int64_t now_ns)
{
    return wp_stopwatch_read(&thread->useful, now_ns);
}

WP_INLINE wp_chain wp_thread_chain(const wp_thread *thread, int64_t now_ns)
{
    wp_chain chain = {
        wp_thread_useful_ns(thread, now_ns) + WP_PEEK(thread->useful_lead_ns),
        wp_stopwatch_read(&thread->outside_openmp, now_ns) +
            WP_PEEK(thread->outside_openmp_lead_ns),
        WP_PEEK(thread->reference),
    };
#pragma GCC unroll 4
    for (int i = 0; i < WP_HOLDER_WORDS; i++)
        chain.holders.words[i] = WP_PEEK(thread->holders[i]);
    return chain;
}

WP_INLINE int64_t wp_thread_within_rank_ns(const wp_thread *thread, int64_t now_ns)
{
    return wp_thread_useful_ns(thread, now_ns) + WP_PEEK(thread->within_rank_lead_ns);
}

WP_INLINE wp_chains wp_thread_chains(const wp_thread *thread, int64_t now_ns)
{
    return (wp_chains){wp_thread_within_rank_ns(thread, now_ns), wp_thread_chain(thread, now_ns)};
}

/* The thread has waited until `now_ns` for whatever `awaited` is the chain of. */
WP_INLINE void wp_thread_merge(wp_thread *thread, const wp_chain *awaited, int64_t now_ns)
{
    int64_t lead_ns =
        awaited->outside_openmp_ns - wp_stopwatch_read(&thread->outside_openmp, now_ns);
    WP_POKE(thread->outside_openmp_lead_ns,
            WP_MAX(lead_ns, WP_PEEK(thread->outside_openmp_lead_ns)));

    lead_ns = awaited->useful_ns - wp_thread_useful_ns(thread, now_ns);
    int64_t gain_ns = lead_ns - WP_PEEK(thread->useful_lead_ns);
    uint64_t reference = WP_PEEK(thread->reference);
    reference = gain_ns > 0 ? wp_winning_reference(awaited->reference, reference, gain_ns)
                            : wp_winning_reference(reference, awaited->reference, -gain_ns);
    WP_POKE(thread->reference, reference & ~WP_TICK_UNTRIED);
    if (gain_ns <= 0)
        return;
    WP_POKE(thread->useful_lead_ns, lead_ns);
    wp_holders holders = awaited->holders, own = {{WP_PEEK(thread->holders[0])}};
    wp_holders_pass(&holders, &own, awaited->useful_ns);
    wp_thread_set_holders(thread, &holders);
}
