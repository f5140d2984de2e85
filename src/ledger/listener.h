/* For sources that must hear of things as they come: the sampler of stacks, and the trace. */
#pragma once

#include "ledger/recorder.h"

typedef struct {
    /* These two run on the thread itself. The second holds the lock of the slots. */
    void (*thread_starts)(void);
    void (*takes_slot)(wp_thread *slot); /* before it is wp_this_thread */
    /* Measured time runs or stands from now on. Never on two threads at once. */
    void (*marker)(bool on);
    /* After dlclose, and before a new library starts. */
    void (*libraries_change)(void);
} wp_listener;

/* NULL while nobody listens. */
extern _Atomic(const wp_listener *) wp_the_listener;

#define WP_TELL_LISTENER(member, ...)                                                              \
    do {                                                                                           \
        const wp_listener *listener = atomic_load(&wp_the_listener);                               \
        if (listener)                                                                              \
            listener->member(__VA_ARGS__);                                                         \
    } while (0)

/* Where a worker wants to learn when its region has ended, or NULL. That place is never freed. */
typedef _Atomic(_Atomic int64_t *) wp_end_request;

/* One thread's part in a parallel region. */
typedef struct {
    const void *address;
    unsigned index, size;
    const _Atomic int32_t *leader; /* what `fork` was given */
    wp_end_request *end;           /* for a worker to fill in */
    bool is_older;                 /* than the job, which has not seen the region begin */
} wp_team_member;

/* Each runs on the thread that it is about. Times are as wp_now_ns, and addresses return addresses.
 */
struct wp_trace_hooks {
    void (*marker)(bool on, int64_t clock_ns);     /* as a job starts, and after each change */
    void (*region)(const char *name, bool begins); /* the name must last */
    void (*useful_tick)(wp_thread *slot, uint64_t reference, int64_t now_ns);
    /* The thread enters the OpenMP runtime, and leaves it. */
    void (*wait_begin)(wp_thread *slot, int construct, const void *address, int64_t now_ns);
    void (*wait_end)(int64_t now_ns);
    /* Before any worker begins. It notes which thread leads. */
    void (*fork)(_Atomic int32_t *leader);
    /* In place of `wait_end`. A worker's part ends by itself, and a leader's with `join`. */
    void (*team_begin)(wp_thread *slot, const wp_team_member *member, int64_t now_ns);
    void (*join)(const _Atomic int32_t *leader, int64_t now_ns);
    /* Of an explicit task. To enter one that the thread has begun and not left does nothing. */
    void (*task_leave)(const void *task);
    void (*task_enter)(wp_thread *slot, const void *task, const void *address);
};

#define WP_TELL_TRACE(member, ...)                                                                 \
    do {                                                                                           \
        const wp_trace_hooks *hooks =                                                              \
            atomic_load_explicit(&wp_recorder.trace, memory_order_acquire);                        \
        if (WP_UNLIKELY(hooks))                                                                    \
            hooks->member(__VA_ARGS__);                                                            \
    } while (0)
