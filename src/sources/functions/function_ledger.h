/*
 * The function profile of one process. It has a segment of its own, which only an instrumented
 * program needs, and which begins before the job does. Times are those of the job's ledger.
 */
#pragma once

#include "filter/policy.h"
#include "format/results/record.h"
#include "ledger/sites.h"

typedef struct {
    /* Its address in the process while it is being measured, or 0. Every hook reads this. */
    _Atomic uintptr_t live_address;
    uint64_t address; /* as the module's file has it */
    wp_offset module; /* 0 if it lies in none */
    _Atomic wp_offset next;
    uint32_t number;        /* from 0, in the order of the list */
    _Atomic uint32_t marks; /* WP_FUNCTION_* */
    /* The rest means something only in its own process. */
    _Atomic uintptr_t loaded_address; /* 0 once its library is gone */
    const char *name;                 /* for the trace, if there is one */
    bool is_wanted;                   /* the filter file includes it by name */
    _Alignas(WP_CACHE_LINE) wp_evidence evidence;
} wp_function;

/* One thread's calls of one function. */
typedef struct {
    wp_offset next, function;
    _Atomic wp_offset caller; /* the tally under its outermost open call */
    uint32_t depth;           /* open calls */
    _Atomic int64_t calls;
    wp_stopwatch inclusive, exclusive;
    wp_batch batch;
    uint32_t early_returns;
    uint32_t frame_bytes; /* by which its stack pointer has been seen to rise during a call */
    /* Parts of its exclusive time: in MPI or the OpenMP runtime, and in a team that it leads. */
    _Atomic int64_t waiting_ns, leading_ns;
} wp_function_tally;

_Static_assert(offsetof(wp_function_tally, waiting_ns) == WP_CACHE_LINE,
               "a call without a wait touches one line of its tally");

/* A thread that has ended leaves its place, and its tallies, to a later one. */
typedef struct {
    _Atomic wp_offset next, first_tally;
    _Atomic int32_t tid;
    _Atomic uint64_t job;    /* the token of the ledger that its times are from; 0 before any */
    _Atomic int64_t last_ns; /* its latest event */
    /* How much of its slot's waiting and leading has gone to tallies: see waiting.h. */
    _Atomic bool has_slot;
    _Atomic int32_t most_workers; /* as its slot had them, which it may outlast */
    _Atomic int64_t waited_ns, led_ns;
} wp_function_thread;

typedef struct {
    _Atomic wp_offset first_function, first_thread;
    int64_t threshold_ns;
    _Atomic bool overflowed;
} wp_function_ledger;

/* The part of a job's ledger that leads to the profile. */
#define WP_FUNCTIONS_PART "functions"
typedef struct {
    wp_segment_name name;
    _Atomic bool is_set;
} wp_profile_link;

static inline wp_function_ledger *wp_function_ledger_in(wp_segment *segment)
{
    return wp_segment_at(segment, WP_SEGMENT_ROOT);
}

static inline bool wp_function_is_filtered(const wp_function *function)
{
    return WP_PEEK(function->marks) & (WP_FUNCTION_SHORT | WP_FUNCTION_EXCLUDED);
}
