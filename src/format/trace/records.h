/* The records of a trace, decoded. Times count from its start, on one clock for all nodes. */
#pragma once

#include "base/log.h"
#include "format/results/record.h"
#include "format/trace/format.h"
#include "format/trace/values.h"

/* Ranks and tag are -1 where there is none, and in a receive that was posted for any. */
typedef struct {
    bool present;
    int32_t rank, world_rank, tag;
    uint64_t bytes;
} wp_traced_peer;

typedef struct {
    const char *name; /* in a step of a collective's request, of the call that has made that */
    bool collective;
    bool transfers; /* it sends, receives or takes a message; others only name their peers */
    bool is_open;   /* it had not returned when its rank was saved, and has only its name */
    wp_traced_peer to, from;
    uint64_t bytes;
    uint64_t comm;       /* 1 is MPI_COMM_WORLD; 0 is none, or unknown */
    int32_t comm_size;   /* 0 if it is not given */
    int32_t root;        /* or -1 */
    uint64_t receive;    /* numbers the rank's non-blocking receives as they were posted; or 0 */
    uint64_t request;    /* the same for its non-blocking sends and collectives */
    uint64_t part_count; /* how many SEND_STARTED and ARRIVED of this call follow it */
    int64_t file_offset; /* or -1 */
    int32_t error;
} wp_traced_call;

/* Members `position` and on are `count` world ranks, `stride` apart. The remote group is last. */
typedef struct {
    uint64_t comm;
    int32_t own_rank, size, remote_size;
    int32_t position, count, first_world_rank, stride;
} wp_traced_members;

typedef struct {
    uint64_t number; /* of the metric, within its rank */
    wp_trace_metric_info metric;
    wp_trace_value value;
    bool counted; /* this power is part of the job's measured energy */
} wp_traced_sample;

typedef struct {
    const char *name;
    wp_trace_role role;
} wp_traced_scope;

/* Time in the OpenMP runtime. A task that the thread runs meanwhile divides a wait in two. */
typedef struct {
    wp_traced_scope scope;
    unsigned flags;  /* these two are for open_calls.h */
    int64_t idle_ns; /* the time from which it was idle */
} wp_traced_wait;

/*
 * A thread's part in a parallel region begins at end_ns. The thread with index 0 has forked the
 * team, from begin_ns on. A TEAM_END, which is that thread's join, ends the thread's innermost
 * team.
 */
typedef struct {
    int32_t leader; /* that thread's number */
    int32_t index, size;
} wp_traced_team;

/*
 * The records of one thread, and the samples of one metric, come in the order of time. A thread's
 * functions, tasks and teams nest; a rank's named regions need not. A STRETCH is useful time on the
 * critical path, and is in order only with the thread's other stretches.
 */
typedef struct {
    wp_trace_kind kind; /* never a definition */
    const char *node_name;
    int64_t node;
    int32_t rank, thread; /* or WP_TRACE_OF_METRICS, or WP_TRACE_OF_RANK */
    int64_t begin_ns, end_ns;
    const wp_place_record *place; /* the guide's: of a call, wait, task or team's begin; or NULL */
    union {
        wp_traced_call call; /* also for its parts and steps, which have its name and times */
        wp_traced_members members;
        wp_traced_sample sample;
        wp_traced_scope scope;
        wp_traced_wait wait;
        wp_traced_team team;
        bool is_profiled; /* of a MARKER: whether the rank's time counts. A save repeats it. */
        uint64_t tick;    /* of a STRETCH: see format/results/ticks.h */
    };
} wp_traced;

/* A call, or one of the records that belong to the call before them. */
WP_INLINE bool wp_is_of_call(const wp_traced *record)
{
    return (record->kind >= WP_TRACE_CALL && record->kind <= WP_TRACE_ARRIVED) ||
           (record->kind >= WP_TRACE_RECEIVE_STARTED && record->kind <= WP_TRACE_LOST);
}

/* What a run's results add to its trace. Without one, there are no places and no stretches. */
typedef struct wp_trace_guide {
    /* `at` has a return address, and no name. The answer must last. NULL for want of memory. */
    const wp_place_record *(*name_place)(struct wp_trace_guide *self, const wp_place_record *at);
    bool (*is_on_path)(struct wp_trace_guide *self, uint64_t tick);
} wp_trace_guide;

/* A record's text lasts only for the call. Return wp_fail(error, ...) to stop reading. */
typedef bool wp_trace_visitor(void *context, const wp_traced *record, wp_error *error);

typedef enum { WP_CHUNK_READ, WP_CHUNK_MALFORMED, WP_CHUNK_STOPPED } wp_chunk_outcome;

/* The records lie behind `chunk`. Only WP_CHUNK_STOPPED comes with an `error`. */
wp_chunk_outcome wp_trace_decode(const wp_trace_header *header, const wp_trace_chunk *chunk,
                                 wp_trace_guide *guide, wp_trace_visitor *visit, void *context,
                                 wp_error *error);

static inline const char *wp_trace_role_name(wp_trace_role role)
{
    static const char *const names[WP_TRACE_ROLE_COUNT] = {
        "other", "function", "region", "openmp", "openmp", "openmp", "openmp", "openmp", "openmp"};
    return names[role];
}

/* Whether a time is small enough to compute with. */
static inline bool wp_trace_time_is_sane(int64_t time_ns)
{
    return time_ns > -(INT64_C(1) << 60) && time_ns < INT64_C(1) << 60;
}
