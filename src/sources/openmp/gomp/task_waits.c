/* The constructs that wait for tasks, and the tasks that have no function for wattpath to wrap. */
#include "sources/openmp/gomp/clauses.h"
#include "sources/openmp/tasks.h"

WP_INLINE uintptr_t wait_for_tasks(wp_gomp_call *call, int construct, void (*end)(wp_omp_thread *))
{
    wp_omp_thread *self = wp_gomp_thread();
    if (self)
        wp_task_begin_wait(self, wp_gomp_wait(self, call, construct));
    uintptr_t result = wp_gomp_forward_word(call);
    if (self)
        end(self);
    return result;
}

WP_GOMP_HANDLER(taskwait, wait_for_tasks(call, WP_CONSTRUCT_TASKWAIT, wp_task_end_taskwait))
WP_GOMP_HANDLER(taskgroup_end, wait_for_tasks(call, WP_CONSTRUCT_TASKGROUP, wp_taskgroup_end))

uintptr_t wp_gomp_taskwait_depend(wp_gomp_call *call)
{
    wp_omp_thread *self = wp_gomp_thread();
    if (!self)
        return wp_gomp_forward_word(call);
    wp_gomp_read_clauses(self, call->runtime, (const uintptr_t *)call->words[0],
                         &self->task->awaited);
    wp_task_begin_wait(self, wp_gomp_wait(self, call, WP_CONSTRUCT_TASKWAIT));
    uintptr_t result = wp_gomp_forward_word(call);
    wp_task_end_dependent_wait(self);
    return result;
}

uintptr_t wp_gomp_taskgroup_start(wp_gomp_call *call)
{
    wp_omp_thread *self = wp_gomp_thread();
    if (self)
        wp_taskgroup_begin(self);
    return wp_gomp_forward_word(call);
}

uintptr_t wp_gomp_taskwait_nowait(wp_gomp_call *call)
{
    static atomic_bool said;
    wp_omp_miss_construct(&said, "The critical path does not follow dependences through "
                                 "`taskwait nowait`.");
    return wp_gomp_forward_word(call);
}

/* The runtime finds a device's code by the address of the host's, so that cannot be replaced. */
static uintptr_t forward_target(const wp_gomp_call *call, size_t flags_word)
{
    enum { NOWAIT = 1 };
    static atomic_bool said;
    if ((call->words[flags_word] & NOWAIT) || call->words[flags_word + 1])
        wp_omp_miss_construct(
            &said, "Target constructs with `nowait` or `depend` are not followed. Their work on "
                   "the host may count as waiting, and their waits as useful time.");
    return wp_gomp_forward(call);
}

WP_GOMP_HANDLER(target, forward_target(call, 6))
WP_GOMP_HANDLER(target_data, forward_target(call, 5))
