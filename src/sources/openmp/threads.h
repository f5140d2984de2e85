/*
 * What the source knows about each thread of the OpenMP runtime. Teams and tasks are followed
 * from the runtime's start, so that a job may begin anywhere; times are kept only during a job.
 */
#pragma once

#include "ledger/listener.h"
#include "ledger/sites.h"
#include "ledger/slots.h"
#include "ledger/thread_state.h"
#include "sources/openmp/dependences.h"
#include "sources/openmp/gomp_member.h"

typedef struct wp_omp_thread wp_omp_thread;
typedef struct wp_team wp_team;
typedef struct wp_taskgroup wp_taskgroup;

/* Where a thread waits. */
typedef struct {
    const void *address;
    int construct; /* 0 if it does not wait */
} wp_omp_wait;

/*
 * A thread may arrive at the next barrier while another still reads the arrivals at this one, but
 * it cannot get further. So each thread has two of these that take turns, and neither needs a lock.
 */
typedef struct {
    _Alignas(WP_CACHE_LINE) wp_sync_point point;
} wp_arrival_pair[2];

/* Of the two chains that divide a wait in OpenMP: their lengths, their leads, or what they gain. */
typedef struct {
    int64_t within_rank_ns, outside_openmp_ns;
} wp_omp_lengths;

typedef struct wp_task wp_task;

/*
 * What a task has from its creation. It keeps no record alive, so one that never runs leaks
 * nothing but its clauses. The parent's record may by now be another task's.
 */
typedef struct {
    wp_task *parent;        /* of an implicit task: the task that its thread ran before */
    uint64_t parent_serial; /* tells whether it still is */
    wp_taskgroup *group;    /* the innermost that it is in */
    wp_clause *clauses;
    const wp_omp_thread *last_thread; /* that made or suspended it, at the point `ready` */
    wp_sync_point ready;
} wp_task_origin;

/* An explicit or an implicit task. */
struct wp_task {
    wp_block block;
    const wp_omp_thread *_Atomic owner; /* the thread that it is tied to, once it has started */
    wp_omp_wait wait;
    const void *code;   /* its function, or a byte of the call that has made it */
    wp_clause *awaited; /* the clauses of the taskwait that it is in */
    bool implicit, untied, started, has_children;
    unsigned depth;          /* of explicit tasks on its thread's stack, on libgomp */
    unsigned missing_groups; /* open ones that there was no memory for */
    wp_task_origin origin;

    wp_variables variables;
    uint64_t serial; /* changes, within `children`, when a task that has had any ends */
    wp_shared_point children;

    /* Implicit tasks only. */
    struct wp_task *outer;     /* the implicit task that its thread was in before */
    wp_team *team;             /* under OMPT, an explicit task has it too */
    wp_arrival_pair *arrivals; /* its own, if it has a team */
    unsigned index, barriers;
    unsigned size;  /* of the team; 0 for a worker of libgomp until its first barrier */
    unsigned loops; /* so far, the ordered ones at least; the same on all threads */
    wp_gomp_member gomp;
};

struct wp_omp_thread {
    wp_thread *slot;           /* its slot in the ledger, as last seen */
    uint32_t generation;       /* of that ledger */
    wp_task *task;             /* that it runs or waits in; never NULL */
    wp_task *implicit;         /* the innermost; never NULL */
    unsigned missing_implicit; /* those inside it that there was no memory for */
    bool in_runtime;
    int64_t stopped_ns;          /* when it last entered the runtime */
    wp_omp_lengths stopped_lead; /* of its chains over its stopwatches, then */
    wp_omp_wait mutex_wait;

    wp_team *led, *spare_teams; /* `led` is the innermost that it has forked */
    unsigned missing_teams;     /* those inside it that there was no memory for */
    /* Guards the next three. While they show an idle worker, it also guards the worker's sites. */
    atomic_bool busy;
    const wp_team *last_team; /* that it has been a worker of */
    unsigned last_index;
    wp_site *last_region;
    wp_task outermost; /* stands for the program outside any region */
    const void *user;  /* tells which thread of the system has the record */
    bool is_in_set, is_helper;
    wp_slot_keeper keeper; /* of its slot, if it is in a set */
    unsigned sets_at_work;
    struct wp_worker_set *worker_sets;
    wp_pool tasks, groups;
    wp_dependence_pools dependences;
    wp_omp_thread *next, *next_ended;
};

extern WP_THREAD_LOCAL wp_omp_thread *wp_omp_this_thread;

/* NULL for want of memory. */
wp_omp_thread *wp_omp_begin_thread(bool worker);
void wp_omp_end_thread(void);

/*
 * The calling thread becomes the worker that a set of workers keeps in `record`, which is made if
 * it is NULL. Whichever thread was that worker must have left its team. NULL for want of memory.
 */
wp_omp_thread *wp_omp_become_worker(wp_omp_thread **record);

/* The calling thread is the runtime's own. It passes chains on, but is no thread of the rank. */
void wp_omp_become_helper(wp_omp_thread *self);

/* Whether the calling thread has this record, and no other has taken it over. */
WP_INLINE bool wp_omp_is_own(const wp_omp_thread *self)
{
    return self && self->user == &wp_omp_this_thread;
}

/* All threads that there have been, through `next`. The record of one that has ended is reused. */
extern wp_omp_thread *_Atomic wp_omp_first_thread;

/* From now on, no other thread counts its idle time. */
void wp_omp_forget_team(wp_omp_thread *self);

wp_thread *wp_omp_find_slot(wp_omp_thread *self);

/* The thread's slot in the ledger, or NULL while no job runs. */
WP_INLINE wp_thread *wp_omp_slot(wp_omp_thread *self)
{
    if (WP_UNLIKELY(!atomic_load_explicit(&wp_recorder.recording, memory_order_acquire)))
        return NULL;
    wp_thread *slot = wp_this_thread;
    return WP_LIKELY(slot && slot == self->slot) ? slot : wp_omp_find_slot(self);
}

/* The time of an event, and the slot that it counts for. Zeros while no job runs. */
typedef struct {
    wp_thread *slot;
    int64_t ns;
} wp_omp_time;

WP_INLINE wp_omp_time wp_omp_now_at(wp_thread *slot)
{
    return (wp_omp_time){slot, slot ? wp_now_ns() : 0};
}

WP_INLINE wp_omp_time wp_omp_now(wp_omp_thread *self)
{
    return wp_omp_now_at(wp_omp_slot(self));
}

WP_INLINE wp_sync_point wp_omp_present_point(wp_omp_thread *self)
{
    const wp_thread *slot = wp_omp_slot(self);
    return slot ? wp_sync_point_of(slot, wp_now_ns()) : (wp_sync_point){0};
}

WP_INLINE wp_omp_lengths wp_omp_lead(const wp_thread *slot)
{
    return (wp_omp_lengths){WP_PEEK(slot->within_rank_lead_ns),
                            WP_PEEK(slot->outside_openmp_lead_ns)};
}

WP_INLINE wp_omp_lengths wp_omp_less(wp_omp_lengths whole, wp_omp_lengths part)
{
    return (wp_omp_lengths){whole.within_rank_ns - part.within_rank_ns,
                            whole.outside_openmp_ns - part.outside_openmp_ns};
}

/* What the chain outside OpenMP has gained beyond the other, the awaited thread spent in MPI. */
WP_INLINE void wp_omp_count_wait(wp_site *site, int64_t time_ns, wp_omp_lengths gain)
{
    wp_site_count(site, time_ns);
    wp_site_divide(site, gain.within_rank_ns, gain.outside_openmp_ns - gain.within_rank_ns);
}

/* Inside an MPI call, as in a callback of the program's, the thread stands in that call. */
WP_INLINE void wp_omp_stand(const wp_omp_thread *self, wp_omp_time now, wp_omp_wait wait)
{
    if (WP_UNLIKELY(now.slot->open_frame))
        return;
    bool is_worker = wait.construct == WP_CONSTRUCT_PARALLEL && self->implicit->index;
    wp_stand_wait(&now.slot->stand, (uint64_t)wait.construct | (is_worker ? WP_STAND_WORKER : 0),
                  wait.address, wp_clock_ns_of(now.ns));
}

WP_INLINE void wp_omp_enter_runtime(wp_omp_thread *self, wp_omp_time now, wp_omp_wait wait)
{
    if (now.slot && !self->in_runtime) {
        wp_wait_begin(now.slot, WP_WAIT_OPENMP, now.ns);
        if (WP_LIKELY(wait.construct))
            wp_omp_stand(self, now, wait);
        WP_TELL_TRACE(wait_begin, now.slot, wait.construct, wait.address, now.ns);
        self->stopped_ns = now.ns;
        self->stopped_lead = wp_omp_lead(now.slot);
    }
    self->in_runtime = true;
}

/* The time in the runtime counts for the wait's construct, if any. `awaited` may be NULL. */
WP_INLINE void wp_omp_leave_runtime(wp_omp_thread *self, wp_omp_time now, wp_omp_wait wait,
                                    const wp_sync_point *awaited)
{
    if (now.slot) {
        wp_wait_end(now.slot, WP_WAIT_OPENMP, awaited, now.ns);
        if (WP_LIKELY(!now.slot->open_frame))
            wp_stand_leave(&now.slot->stand, wp_clock_ns_of(now.ns));
        WP_TELL_TRACE(wait_end, now.ns);
        int64_t time_ns = now.ns - self->stopped_ns;
        if (self->in_runtime && wait.construct && time_ns > 0)
            wp_omp_count_wait(wp_site_for(now.slot, wait.address, wait.construct, time_ns), time_ns,
                              wp_omp_less(wp_omp_lead(now.slot), self->stopped_lead));
    }
    self->in_runtime = false;
}

/* A chain is missed for want of memory. */
void wp_omp_miss_chain(void);

/* A construct cannot be followed. Says so once for each `said`, with a text that lasts. */
void wp_omp_miss_construct(atomic_bool *said, const char *note);
void wp_omp_miss_doacross(void);
