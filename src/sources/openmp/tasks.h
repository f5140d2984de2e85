/*
 * Tasks, and the constructs that wait for them. A thread's chains never go back, so a dependence
 * that begins and ends on one thread needs no merge, and costs no reading of the clock.
 */
#pragma once

#include "sources/openmp/threads.h"
#include "sources/openmp/unstarted.h"

/* Makes a new implicit task the thread's own, and gives it. NULL for want of memory. */
wp_task *wp_task_push_implicit(wp_omp_thread *self);
void wp_task_pop_implicit(wp_omp_thread *self);

/* An implicit task has come to its team's barrier, or has come back to it from another task. */
WP_INLINE void wp_task_arrive(const wp_task *implicit, const wp_sync_point *point)
{
    if (implicit->arrivals)
        wp_sync_point_publish(&(*implicit->arrivals)[implicit->barriers % 2].point, point);
}

/* The task that the thread runs makes a child. One that `may_move` costs a reading of the clock. */
WP_INLINE void wp_task_spawn(wp_omp_thread *self, wp_task_origin *origin, bool may_move)
{
    wp_task *parent = origin->parent = self->task;
    parent->has_children = true;
    origin->parent_serial = parent->serial;
    origin->group = parent->origin.group;
    origin->clauses = NULL;
    origin->last_thread = self;
    const wp_thread *slot = may_move ? wp_omp_slot(self) : NULL;
    if (slot)
        origin->ready = wp_sync_point_of(slot, wp_now_ns());
    else
        origin->ready.generation = 0;
}

/* Adds to `clauses`: those of a child of the task that the thread runs, or of its taskwait. */
void wp_task_depend(wp_omp_thread *self, wp_clause **clauses, const void *address,
                    wp_access access);

/* The record that a task needs to run, from any thread. NULL for want of memory. */
wp_task *wp_task_open(wp_omp_thread *self, const wp_task_origin *origin, bool untied);

/*
 * Runs a child that has no clauses at once, within the call that makes it. That needs no merge:
 * whoever waits for it also waits for its parent, which goes on in this thread.
 */
void wp_task_run_included(wp_omp_thread *self, void (*body)(void *), void *data);

/* Gives up the record of a detached task, whose clauses somebody else keeps. */
void wp_task_close(wp_omp_thread *self, wp_task *task);

/* Tells whoever waits for the task that it has not ended before now. */
void wp_task_announce(wp_omp_thread *self, const wp_task_origin *origin);

typedef enum {
    WP_TASK_SUSPENDED,
    WP_TASK_DETACHED, /* its code has ended, but it lasts until its event is fulfilled */
    WP_TASK_FINISHED
} wp_task_outcome;

/* The thread goes from one task to another. For either, NULL is its implicit task. */
void wp_task_switch(wp_omp_thread *self, wp_task *prior, wp_task_outcome outcome, wp_task *next);

/* The thread fulfils a task's event. If the task was `detached`, that finishes it. */
void wp_task_fulfil(wp_omp_thread *self, wp_task *task, bool detached);

/* The task that the thread runs begins to wait, in a taskwait or at the end of a taskgroup. */
void wp_task_begin_wait(wp_omp_thread *self, wp_omp_wait wait);
void wp_task_end_taskwait(wp_omp_thread *self);

/* The same for those children only that conflict with the task's clauses `awaited`. */
void wp_task_end_dependent_wait(wp_omp_thread *self);

/* The same for one point, or for NULL. */
void wp_task_end_wait_for(wp_omp_thread *self, const wp_sync_point *point);

struct wp_taskgroup {
    wp_block block;
    wp_taskgroup *outer;
    const wp_task *opener;
    wp_shared_point finished;
    wp_unstarted unstarted;
};

void wp_taskgroup_begin(wp_omp_thread *self);
void wp_taskgroup_end(wp_omp_thread *self);

/* The task that the thread runs goes on. */
WP_INLINE void wp_task_end_wait(wp_omp_thread *self, wp_omp_time now, const wp_sync_point *awaited)
{
    wp_omp_leave_runtime(self, now, self->task->wait, awaited);
    self->task->wait.construct = 0;
}
