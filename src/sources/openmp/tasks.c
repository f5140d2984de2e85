#include "sources/openmp/tasks.h"

#include "ledger/overhead.h"

WP_INLINE wp_task *take_task(wp_omp_thread *self, bool implicit)
{
    wp_task *task = wp_pool_take(&self->tasks, sizeof *task);
    if (!task) {
        wp_omp_miss_chain();
        return NULL;
    }
    WP_POKE(task->owner, implicit ? self : NULL);
    task->wait.construct = 0;
    task->code = NULL;
    task->missing_groups = 0;
    task->depth = self->task->depth + !implicit;
    task->implicit = task->started = implicit;
    return task;
}

/* Children that outlive the task must not add to the next one that has its record. */
static void disown_children(wp_task *task)
{
    wp_spin_lock(&task->children.busy);
    task->serial++;
    wp_shared_point_reset(&task->children);
    wp_spin_unlock(&task->children.busy);
    task->has_children = false;
}

WP_INLINE void give_task(wp_omp_thread *self, wp_task *task)
{
    if (task->has_children)
        disown_children(task);
    if (task->variables.by_address.capacity)
        wp_dependences_forget(&self->dependences, &task->variables);
    wp_pool_give(&self->tasks, &task->block);
}

wp_task *wp_task_push_implicit(wp_omp_thread *self)
{
    wp_task *task = self->missing_implicit ? NULL : take_task(self, true);
    if (!task) {
        self->missing_implicit++;
        return NULL;
    }
    task->origin.parent = self->task;
    task->origin.group = NULL;
    task->gomp.runtime = NULL;
    task->outer = self->implicit;
    return self->task = self->implicit = task;
}

void wp_task_pop_implicit(wp_omp_thread *self)
{
    wp_task *task = self->implicit;
    if (self->missing_implicit) {
        self->missing_implicit--;
    } else if (task->outer) {
        self->task = task->origin.parent;
        self->implicit = task->outer;
        give_task(self, task);
    }
}

void wp_task_depend(wp_omp_thread *self, wp_clause **clauses, const void *address, wp_access access)
{
    wp_variables *variables = &self->task->variables;
    bool exact = wp_dependences_add(&self->dependences, variables, clauses, address, access);
    if (WP_UNLIKELY(wp_dependences_need_sweep(variables))) {
        wp_sync_point now = wp_omp_present_point(self);
        exact &= wp_dependences_sweep(&self->dependences, variables, &now);
    }
    if (!exact)
        wp_omp_miss_chain();
}

wp_task *wp_task_open(wp_omp_thread *self, const wp_task_origin *origin, bool untied)
{
    wp_task *task = take_task(self, false);
    if (!task)
        return NULL;
    task->origin = *origin;
    task->untied = untied;
    wp_add_effort(wp_omp_slot(self), WP_EFFORT_TASK);
    return task;
}

void wp_task_run_included(wp_omp_thread *self, void (*body)(void *), void *data)
{
    wp_task *parent = self->task, *task = take_task(self, false);
    if (WP_LIKELY(task)) {
        WP_POKE(task->owner, self);
        task->started = true;
        task->code = (const void *)body;
        task->origin.group = parent->origin.group;
        self->task = task;
    }
    wp_add_effort(wp_this_thread, WP_EFFORT_TASK);
    if (task)
        WP_TELL_TRACE(task_enter, wp_this_thread, task, (const char *)task->code + 1);
    body(data);
    if (task)
        WP_TELL_TRACE(task_leave, task);
    self->task = parent;
    if (WP_LIKELY(task))
        give_task(self, task);
}

WP_INLINE void release(wp_omp_thread *self, wp_task *task)
{
    if (task->origin.clauses)
        wp_dependences_release(&self->dependences, task->origin.clauses);
    give_task(self, task);
}

WP_INLINE bool is_awaited_elsewhere(const wp_omp_thread *self, const wp_task_origin *origin)
{
    return WP_PEEK(origin->parent->owner) != self || origin->clauses ||
           (origin->group && WP_PEEK(origin->group->opener->owner) != self);
}

static void announce_end(const wp_omp_thread *self, const wp_task_origin *origin,
                         const wp_sync_point *end)
{
    wp_task *parent = origin->parent;
    if (WP_PEEK(parent->owner) != self) {
        wp_spin_lock(&parent->children.busy);
        if (parent->serial == origin->parent_serial)
            wp_sync_point_merge(&parent->children.latest, end);
        wp_spin_unlock(&parent->children.busy);
    }
    if (origin->group && WP_PEEK(origin->group->opener->owner) != self)
        wp_shared_point_add(&origin->group->finished, end);
    wp_dependences_finish(origin->clauses, end);
}

/* The thread takes up a task that does not wait. */
WP_INLINE void resume(wp_omp_thread *self, wp_thread *slot, wp_task *task)
{
    bool depends = !task->started && task->origin.clauses;
    bool moves = !WP_PEEK(task->owner) && task->origin.last_thread != self;
    task->started = true;
    if (!task->implicit && !task->untied)
        WP_POKE(task->owner, self);
    if (!depends && !moves && !self->in_runtime)
        return;
    wp_omp_time now = wp_omp_now_at(slot);
    if (slot && depends)
        wp_dependences_await(task->origin.clauses, &task->origin.ready);
    wp_omp_leave_runtime(self, now, self->task->wait,
                         depends || moves ? &task->origin.ready : NULL);
}

void wp_task_switch(wp_omp_thread *self, wp_task *prior, wp_task_outcome outcome, wp_task *next)
{
    wp_thread *slot = wp_omp_slot(self);
    if (!next || (next == prior && outcome != WP_TASK_SUSPENDED))
        next = self->implicit;
    /* An untied task that gives way to an earlier one may go on in another thread. */
    if (prior && (outcome != WP_TASK_SUSPENDED ||
                  (prior->untied && next->started && !prior->wait.construct)))
        WP_TELL_TRACE(task_leave, prior);
    bool announces =
        prior && outcome != WP_TASK_SUSPENDED && is_awaited_elsewhere(self, &prior->origin);
    wp_omp_time now = wp_omp_now_at(announces || next->wait.construct ? slot : NULL);
    if (now.slot) {
        wp_sync_point end = wp_sync_point_of(slot, now.ns);
        if (announces)
            announce_end(self, &prior->origin, &end);
        /* The barrier that it is in, or the next, also waits for whatever the thread has run. */
        if (next->implicit && next->wait.construct)
            wp_task_arrive(self->implicit, &end);
    }
    if (prior && outcome == WP_TASK_SUSPENDED && prior->untied) {
        prior->origin.last_thread = self;
        prior->origin.ready = wp_omp_present_point(self);
    }

    if (next->wait.construct)
        wp_omp_enter_runtime(self, now, next->wait);
    else
        resume(self, slot, next);
    if (!next->implicit && !next->wait.construct)
        WP_TELL_TRACE(task_enter, slot, next, next->code ? (const char *)next->code + 1 : NULL);
    self->task = next;
    if (prior && outcome == WP_TASK_FINISHED)
        release(self, prior);
}

void wp_task_close(wp_omp_thread *self, wp_task *task)
{
    give_task(self, task);
}

void wp_task_announce(wp_omp_thread *self, const wp_task_origin *origin)
{
    wp_sync_point end = wp_omp_present_point(self);
    announce_end(self, origin, &end);
}

void wp_task_fulfil(wp_omp_thread *self, wp_task *task, bool detached)
{
    wp_task_announce(self, &task->origin);
    if (detached)
        release(self, task);
}

void wp_task_begin_wait(wp_omp_thread *self, wp_omp_wait wait)
{
    wp_omp_enter_runtime(self, wp_omp_now(self), wait);
    self->task->wait = wait;
}

void wp_task_end_wait_for(wp_omp_thread *self, const wp_sync_point *point)
{
    wp_task_end_wait(self, wp_omp_now(self), point);
}

void wp_task_end_taskwait(wp_omp_thread *self)
{
    wp_task_end_wait_for(self, &self->task->children.latest);
}

void wp_task_end_dependent_wait(wp_omp_thread *self)
{
    wp_sync_point ready = {0};
    wp_dependences_await(self->task->awaited, &ready);
    wp_dependences_release(&self->dependences, self->task->awaited);
    self->task->awaited = NULL;
    wp_task_end_wait_for(self, &ready);
}

void wp_taskgroup_begin(wp_omp_thread *self)
{
    wp_task *task = self->task;
    wp_taskgroup *group = task->missing_groups ? NULL : wp_pool_take(&self->groups, sizeof *group);
    if (!group) {
        task->missing_groups++;
        wp_omp_miss_chain();
        return;
    }
    group->outer = task->origin.group;
    group->opener = task;
    wp_shared_point_reset(&group->finished);
    task->origin.group = group;
}

void wp_taskgroup_end(wp_omp_thread *self)
{
    wp_task *task = self->task;
    wp_taskgroup *group = task->origin.group;
    if (task->missing_groups || !group || group->opener != task) {
        task->missing_groups -= task->missing_groups > 0;
        wp_task_end_wait_for(self, NULL);
        return;
    }
    wp_task_end_wait_for(self, &group->finished.latest);
    wp_unstarted_release(&group->unstarted, &self->dependences);
    task->origin.group = group->outer;
    wp_pool_give(&self->groups, &group->block);
}
