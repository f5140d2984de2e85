#include "adapters/openmp/tasks.h"

#include "adapters/openmp/teams.h"
#include "runtime/overhead.h"

struct wp_taskgroup {
    wp_block block;
    wp_taskgroup *outer;
    const wp_task *opener;
    wp_meeting finished;
};

static wp_task *take_task(wp_omp_thread *self, bool implicit)
{
    wp_task *task = wp_pool_take(&self->tasks, sizeof *task);
    if (!task) {
        wp_omp_miss_edge();
        return NULL;
    }
    task->parent = self->task;
    task->owner = implicit ? self : NULL;
    task->group = implicit ? NULL : self->task->group;
    task->clauses = task->awaited = NULL;
    task->wait.construct = 0;
    task->implicit = task->started = implicit;
    wp_meeting_reset(&task->children);
    return task;
}

static void give_task(wp_omp_thread *self, wp_task *task)
{
    if (task->variables.capacity)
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
    task->outer = self->implicit;
    return self->task = self->implicit = task;
}

void wp_task_pop_implicit(wp_omp_thread *self)
{
    wp_task *task = self->implicit;
    if (self->missing_implicit) {
        self->missing_implicit--;
    } else if (task->outer) {
        self->task = task->parent;
        self->implicit = task->outer;
        give_task(self, task);
    }
}

static void suspend(wp_omp_thread *self, wp_task *task, const wp_thread *books)
{
    task->last_thread = self;
    if (books)
        task->ready = wp_moment_of(books, wp_now_ns());
    else
        task->ready.generation = 0;
}

wp_task *wp_task_create(wp_omp_thread *self, bool untied)
{
    wp_task *task = take_task(self, false);
    if (!task)
        return NULL;
    task->untied = untied;
    WP_POKE(task->references, 1);
    /* An implicit task outlasts its children anyway. */
    if (!task->parent->implicit)
        atomic_fetch_add_explicit(&task->parent->references, 1, memory_order_relaxed);
    wp_thread *books = wp_omp_books(self);
    wp_add_effort(books, WP_EFFORT_TASK);
    suspend(self, task, books);
    return task;
}

void wp_task_depend(wp_omp_thread *self, wp_task *task, const void *address, wp_access access)
{
    if (!wp_dependences_add(&self->dependences, &task->parent->variables, &task->clauses, address,
                            access))
        wp_omp_miss_edge();
}

static void drop_reference(wp_omp_thread *self, wp_task *task)
{
    if (!task->implicit && (atomic_load_explicit(&task->references, memory_order_acquire) == 1 ||
                            atomic_fetch_sub(&task->references, 1) == 1))
        give_task(self, task);
}

static void release(wp_omp_thread *self, wp_task *task)
{
    wp_task *parent = task->parent;
    if (task->clauses)
        wp_dependences_release(&self->dependences, task->clauses);
    drop_reference(self, task);
    drop_reference(self, parent);
}

static bool is_awaited_elsewhere(const wp_omp_thread *self, const wp_task *task)
{
    return task->parent->owner != self || task->clauses ||
           (task->group && task->group->opener->owner != self);
}

static void announce_end(const wp_omp_thread *self, const wp_task *task, const wp_moment *end)
{
    if (task->parent->owner != self)
        wp_meeting_add(&task->parent->children, end);
    if (task->group && task->group->opener->owner != self)
        wp_meeting_add(&task->group->finished, end);
    wp_dependences_finish(task->clauses, end);
}

/* The thread takes up a task that does not wait. */
static void resume(wp_omp_thread *self, wp_thread *books, wp_task *task)
{
    bool depends = !task->started && task->clauses;
    bool moves = !task->owner && task->last_thread != self;
    task->started = true;
    if (!task->implicit && !task->untied)
        task->owner = self;
    if (!depends && !moves && !self->in_runtime)
        return;
    int64_t now_ns = wp_omp_now_ns(books);
    if (books && depends)
        wp_dependences_await(task->clauses, &task->ready);
    if (books && (depends || moves))
        wp_moment_await(&task->ready, books, now_ns);
    wp_omp_end_wait(self, books, self->task->wait, now_ns);
}

void wp_task_switch(wp_omp_thread *self, wp_task *prior, wp_task_outcome outcome, wp_task *next)
{
    wp_thread *books = wp_omp_books(self);
    if (!next || (next == prior && outcome != WP_TASK_SUSPENDED))
        next = self->implicit;
    bool announces = prior && outcome != WP_TASK_SUSPENDED && is_awaited_elsewhere(self, prior);
    int64_t now_ns = announces || next->wait.construct ? wp_omp_now_ns(books) : 0;
    if (books && (announces || next->wait.construct)) {
        wp_moment end = wp_moment_of(books, now_ns);
        if (announces)
            announce_end(self, prior, &end);
        /* The barrier that it is in, or the next, also waits for whatever the thread has run. */
        if (next->implicit && next->wait.construct)
            wp_barrier_return(self, &end);
    }
    if (prior && outcome == WP_TASK_SUSPENDED && prior->untied)
        suspend(self, prior, books);

    if (next->wait.construct)
        wp_omp_enter_runtime(self, books, now_ns);
    else
        resume(self, books, next);
    self->task = next;
    if (prior && outcome == WP_TASK_FINISHED)
        release(self, prior);
}

void wp_task_fulfil(wp_omp_thread *self, wp_task *task, bool detached)
{
    const wp_thread *books = wp_omp_books(self);
    if (books) {
        wp_moment end = wp_moment_of(books, wp_now_ns());
        announce_end(self, task, &end);
    }
    if (detached)
        release(self, task);
}

void wp_task_begin_wait(wp_omp_thread *self, wp_wait wait)
{
    wp_thread *books = wp_omp_books(self);
    wp_omp_enter_runtime(self, books, wp_omp_now_ns(books));
    self->task->wait = wait;
}

static void end_wait_for(wp_omp_thread *self, const wp_moment *moment)
{
    wp_thread *books = wp_omp_books(self);
    int64_t now_ns = wp_omp_now_ns(books);
    if (books)
        wp_moment_await(moment, books, now_ns);
    wp_task_end_wait(self, books, now_ns);
}

void wp_task_end_taskwait(wp_omp_thread *self)
{
    end_wait_for(self, &self->task->children.latest);
    wp_task_forget_children(self, self->task);
}

void wp_task_add_awaited(wp_omp_thread *self, const void *address, wp_access access)
{
    wp_task *task = self->task;
    if (!wp_dependences_add(&self->dependences, &task->variables, &task->awaited, address, access))
        wp_omp_miss_edge();
}

void wp_task_end_dependent_wait(wp_omp_thread *self)
{
    wp_moment ready = {0};
    wp_dependences_await(self->task->awaited, &ready);
    wp_dependences_release(&self->dependences, self->task->awaited);
    self->task->awaited = NULL;
    end_wait_for(self, &ready);
}

void wp_taskgroup_begin(wp_omp_thread *self)
{
    wp_taskgroup *group = wp_pool_take(&self->groups, sizeof *group);
    if (!group) {
        wp_omp_miss_edge();
        return;
    }
    group->outer = self->task->group;
    group->opener = self->task;
    wp_meeting_reset(&group->finished);
    self->task->group = group;
}

void wp_taskgroup_end(wp_omp_thread *self)
{
    wp_taskgroup *group = self->task->group;
    if (!group || group->opener != self->task) {
        end_wait_for(self, &(wp_moment){0});
        return;
    }
    end_wait_for(self, &group->finished.latest);
    self->task->group = group->outer;
    wp_pool_give(&self->groups, &group->block);
}
