/*
 * Tasks, and the constructs that wait for them. A thread's chains never go back, so an edge that
 * begins and ends on one thread needs no merge, and costs no reading of the clock.
 */
#pragma once

#include "adapters/openmp/threads.h"

/* Makes a new implicit task the thread's own, and gives it. NULL for want of memory. */
wp_task *wp_task_push_implicit(wp_omp_thread *self);
void wp_task_pop_implicit(wp_omp_thread *self);

/* A child of the task that the thread runs. NULL for want of memory. */
wp_task *wp_task_create(wp_omp_thread *self, bool untied);
void wp_task_depend(wp_omp_thread *self, wp_task *task, const void *address, wp_access access);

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
void wp_task_begin_wait(wp_omp_thread *self, wp_wait wait);
void wp_task_end_taskwait(wp_omp_thread *self);

/* The same for some children only, by `depend` on a taskwait or on an undeferred task. */
void wp_task_add_awaited(wp_omp_thread *self, const void *address, wp_access access);
void wp_task_end_dependent_wait(wp_omp_thread *self);

void wp_taskgroup_begin(wp_omp_thread *self);
void wp_taskgroup_end(wp_omp_thread *self);

/* The task that the thread runs goes on. */
WP_INLINE void wp_task_end_wait(wp_omp_thread *self, wp_thread *books, int64_t now_ns)
{
    wp_omp_end_wait(self, books, self->task->wait, now_ns);
    self->task->wait.construct = 0;
}

/* All children of the task have finished. A small map stays, as its variables tend to recur. */
WP_INLINE void wp_task_forget_children(wp_omp_thread *self, wp_task *task)
{
    enum { VARIABLES_KEPT = 4096 };
    if (WP_UNLIKELY(task->variables.count > VARIABLES_KEPT))
        wp_dependences_forget(&self->dependences, &task->variables);
}
