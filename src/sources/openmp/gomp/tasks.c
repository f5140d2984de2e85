/*
 * Tasks and taskloops. The runtime copies a block of data for each task, and later hands a function
 * that copy and nothing else. So wattpath puts a header before the block, and run_task in place of
 * the function. A task gets no copy function that it did not have: that would keep it from being
 * cancelled.
 */
#include "sources/openmp/tasks.h"
#include "os/stack.h"
#include "sources/openmp/gomp/clauses.h"
#include "sources/openmp/gomp/events.h"
#include "sources/openmp/teams.h"

#include <stdlib.h>
#include <string.h>

/* The arguments of both calls, then of GOMP_task, then of GOMP_taskloop. */
enum { BODY, DATA, COPY, SIZE, ALIGNMENT };
enum { IF = 5, TASK_FLAGS, DEPEND };
enum { LOOP_FLAGS = 5, TASK_COUNT, FIRST = 8, END, STEP };

enum {
    FLAG_DEPEND = 1 << 3,
    FLAG_GRAINSIZE = 1 << 9,
    FLAG_NOGROUP = 1 << 11,
    FLAG_REDUCTION = 1 << 12,
    FLAG_DETACH = 1 << 13
};

typedef struct {
    /* The runtime writes an event or a chunk's bounds here, and reads a taskloop's reductions. */
    uintptr_t words[3];
    void (*body)(void *);
    uint32_t offset;  /* of the program's block */
    uint32_t written; /* how many of the words the program's block must get */
    wp_gomp_event *event;
    wp_unstarted_entry *unstarted;
    wp_task_origin origin;
} header;

/* What copy_task gets, where the program has a copy function. */
typedef struct {
    header header;
    void (*copy)(void *to, void *from);
    void *data;
    bool has_event;
} source;

static __attribute__((noinline)) void switch_to_task(wp_omp_thread *self, header *head, void *data)
{
    if (WP_UNLIKELY(head->unstarted))
        wp_unstarted_remove(head->unstarted);
    if (WP_UNLIKELY(head->event))
        wp_gomp_event_start_body(self, head->event, head->words[0]);
    wp_task *task = WP_LIKELY(self) ? wp_task_open(self, &head->origin, false) : NULL;
    if (WP_UNLIKELY(!task)) {
        head->body(data);
        return;
    }
    wp_task *suspended = self->task;
    task->code = (const void *)head->body;
    wp_task_switch(self, NULL, WP_TASK_SUSPENDED, task);
    head->body(data);
    wp_task_switch(self, task, head->event ? WP_TASK_DETACHED : WP_TASK_FINISHED, suspended);
    if (WP_UNLIKELY(head->event)) {
        wp_task_close(self, task);
        wp_gomp_event_end_body(self, head->event);
    }
}

static void run_task(void *block)
{
    header *head = block;
    uintptr_t *data = (uintptr_t *)((char *)block + head->offset);
    for (uint32_t i = 0; i < head->written; i++)
        data[i] = head->words[i];
    wp_omp_thread *self = wp_gomp_any_thread();
    /* A thread that does not wait runs only the task that it is making. */
    if (WP_LIKELY(self) && !self->in_runtime && head->origin.parent == self->task &&
        !head->origin.clauses && !head->event)
        wp_task_run_included(self, head->body, data);
    else
        switch_to_task(self, head, data);
}

static void copy_task(void *block, void *argument)
{
    const source *from = argument;
    *(header *)block = from->header;
    if (from->has_event)
        *(uintptr_t *)from->data = from->header.words[0];
    /* Copy constructors are the program's work, and the task cannot start before they end. */
    wp_omp_thread *self = wp_omp_this_thread;
    wp_omp_wait wait = self->task->wait;
    if (wait.construct)
        wp_task_end_wait_for(self, NULL);
    from->copy((char *)block + from->header.offset, from->data);
    ((header *)block)->origin.ready = wp_omp_present_point(self);
    if (wait.construct)
        wp_task_begin_wait(self, wait);
}

/* Enough for the blocks of most tasks. Every level of undeferred tasks has one on the stack. */
enum { ROOM_BYTES = sizeof(header) + 96 };

typedef union {
    source source;
    _Alignas(16) char bytes[ROOM_BYTES];
} room;

/* Rewrites the call, and gives its header: in `near` or on the heap. NULL for want of memory. */
WP_INLINE header *wrap(wp_gomp_call *call, room *near)
{
    uintptr_t *word = call->words;
    size_t size = word[SIZE], alignment = WP_MAX(word[ALIGNMENT], _Alignof(header));
    size_t offset = (sizeof(header) + alignment - 1) & -alignment;
    header *head = &near->source.header;
    if (WP_UNLIKELY(word[COPY])) {
        near->source.copy = (void (*)(void *, void *))word[COPY];
        near->source.data = (void *)word[DATA];
        near->source.has_event = false;
        word[COPY] = (uintptr_t)copy_task;
    } else {
        if (WP_UNLIKELY(offset + size > sizeof *near || alignment > _Alignof(room))) {
            head = WP_KEEPING_ERRNO(
                aligned_alloc(alignment, (offset + size + alignment - 1) & -alignment));
        }
        if (WP_UNLIKELY(!head)) {
            wp_omp_miss_chain();
            return NULL;
        }
        if (size)
            memcpy((char *)head + offset, (const void *)word[DATA], size);
    }
    head->body = (void (*)(void *))word[BODY];
    head->offset = (uint32_t)offset;
    head->written = 0;
    head->event = NULL;
    head->unstarted = NULL;
    word[BODY] = (uintptr_t)run_task;
    word[DATA] = (uintptr_t)head;
    word[SIZE] = offset + size;
    word[ALIGNMENT] = alignment;
    return head;
}

WP_INLINE void unwrap(header *head, const room *near)
{
    if (WP_UNLIKELY(head != &near->source.header))
        free(head);
}

static void watch_for_cancellation(wp_omp_thread *self, const wp_gomp_call *call, header *head)
{
    const wp_gomp_runtime *runtime = call->runtime;
    const wp_task *member = runtime->may_cancel() ? wp_gomp_membership(self, runtime) : NULL;
    wp_taskgroup *group = head->origin.group;
    if (member)
        head->unstarted = wp_unstarted_add(group ? &group->unstarted : &member->team->unstarted,
                                           head->origin.clauses);
}

/* The runtime may choose not to defer the task, and then waits here for its clauses and event. */
static void create_waiting_task(wp_omp_thread *self, const wp_gomp_call *call, header *head,
                                unsigned flags)
{
    if (flags & FLAG_DEPEND)
        wp_gomp_read_clauses(self, call->runtime, (const uintptr_t *)call->words[DEPEND],
                             &head->origin.clauses);
    head->words[0] = 0;
    if (flags & FLAG_DETACH)
        head->event = wp_gomp_event_open(&head->origin);
    else if (head->origin.clauses)
        watch_for_cancellation(self, call, head);
    wp_task_begin_wait(self, wp_gomp_wait(self, call, WP_CONSTRUCT_TASKWAIT));
    wp_gomp_forward(call);
    wp_sync_point awaited = {0};
    if (head->event)
        awaited = wp_gomp_event_end_creation(self, head->event, head->words[0]);
    wp_task_end_wait_for(self, &awaited);
}

/* The runtime makes no task in a group or a team that has been cancelled. */
static bool is_discarded(const wp_omp_thread *self, const wp_gomp_runtime *runtime)
{
    enum { TASKGROUP = 8 };
    return runtime->may_cancel() && wp_gomp_membership(self, runtime) &&
           runtime->is_cancelled(TASKGROUP);
}

uintptr_t wp_gomp_task(wp_gomp_call *call)
{
    wp_omp_thread *self = wp_gomp_thread();
    unsigned flags = (unsigned)call->words[TASK_FLAGS];
    bool has_event = (flags & FLAG_DETACH) && call->words[DATA];
    bool may_wait = flags & (FLAG_DEPEND | FLAG_DETACH);
    if (WP_UNLIKELY(!self || (may_wait && is_discarded(self, call->runtime))))
        return wp_gomp_forward(call);
    room near;
    header *head = wrap(call, &near);
    if (WP_UNLIKELY(!head))
        return wp_gomp_forward(call);
    if (WP_UNLIKELY(has_event) && call->words[COPY])
        near.source.has_event = true;
    else
        head->written = has_event;
    wp_task_spawn(self, &head->origin, wp_gomp_is_true(call->words[IF]));
    if (WP_UNLIKELY(may_wait))
        create_waiting_task(self, call, head, flags);
    else
        wp_gomp_forward(call);
    unwrap(head, &near);
    return 0;
}

static uint64_t count_tasks(const wp_gomp_call *call, unsigned flags)
{
    const uintptr_t *word = call->words;
    if (!word[TASK_COUNT] || !word[STEP])
        return (uint64_t)call->runtime->team_size();
    uint64_t iterations = (uint64_t)llabs((long long)(word[END] - word[FIRST])) /
                          (uint64_t)llabs((long long)word[STEP]);
    return flags & FLAG_GRAINSIZE ? iterations / word[TASK_COUNT]
                                  : WP_MIN(iterations, word[TASK_COUNT]);
}

/*
 * Where libgomp runs a taskloop with a copy function at once, it first puts all blocks on the
 * stack. If they would not fit there even without headers, the program counts on their deferral.
 */
static bool fills_stack(const wp_gomp_call *call, uint64_t tasks)
{
    enum { FEW_TASKS = 32, RUNTIMES_RECORD_BYTES = 256 };
    if (tasks <= FEW_TASKS)
        return false;
    size_t share = wp_stack_left() / tasks, size = call->words[SIZE];
    return size <= share &&
           size + RUNTIMES_RECORD_BYTES + sizeof(header) + call->words[ALIGNMENT] > share / 2;
}

/* It stays part of the task that makes it, which is exact if it defers no task, even within it. */
static uintptr_t forward_large_loop(wp_task *task, const wp_gomp_call *call, uint64_t tasks)
{
    enum { DEFERRED_PER_THREAD = 64 };
    bool had_children = task->has_children;
    task->has_children = tasks <= DEFERRED_PER_THREAD * (uint64_t)call->runtime->team_size();
    wp_gomp_forward(call);
    if (task->has_children)
        wp_gomp_miss_for_stack();
    task->has_children |= had_children;
    return 0;
}

uintptr_t wp_gomp_taskloop(wp_gomp_call *call)
{
    enum { BOUNDS = 2 };
    wp_omp_thread *self = wp_gomp_thread();
    if (!self)
        return wp_gomp_forward(call);
    unsigned flags = (unsigned)call->words[LOOP_FLAGS];
    uint64_t copies = call->words[COPY] ? count_tasks(call, flags) : 0;
    if (fills_stack(call, copies))
        return forward_large_loop(self->task, call, copies);
    bool waits = !(flags & FLAG_NOGROUP);
    const uintptr_t *data = (const uintptr_t *)call->words[DATA];
    room near;
    header *head = wrap(call, &near);
    if (!head)
        return wp_gomp_forward(call);
    if (waits)
        wp_taskgroup_begin(self);
    head->written = BOUNDS;
    head->words[BOUNDS] = flags & FLAG_REDUCTION ? data[BOUNDS] : 0;
    wp_task_spawn(self, &head->origin, true);
    if (waits)
        wp_task_begin_wait(self, wp_gomp_wait(self, call, WP_CONSTRUCT_TASKGROUP));
    wp_gomp_forward(call);
    if (waits)
        wp_taskgroup_end(self);
    unwrap(head, &near);
    return 0;
}
