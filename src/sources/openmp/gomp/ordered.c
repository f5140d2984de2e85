/*
 * Ordered loops. libgomp passes the turn on when a thread asks for its next chunk, and not at the
 * end of the ordered section. So the turn is a mutex that a thread holds until then.
 */
#include "sources/openmp/gomp/call.h"
#include "sources/openmp/mutexes.h"

static void take_turn(wp_omp_thread *self, wp_task *task, const wp_gomp_call *call)
{
    wp_mutex_request(self, wp_gomp_wait(self, call, WP_CONSTRUCT_ORDERED));
    ((void (*)(void))call->runtime->functions[WP_GOMP_ordered_start])();
    wp_mutex_acquired(self, wp_mutex_of_ordered_loop(task));
    task->gomp.has_turn = true;
}

uintptr_t wp_gomp_ordered_loop(wp_gomp_call *call)
{
    wp_task *task = wp_gomp_membership(wp_gomp_thread(), call->runtime);
    if (task) {
        task->loops++;
        task->gomp.has_turn = false;
    }
    return wp_gomp_forward(call);
}

uintptr_t wp_gomp_ordered_start(wp_gomp_call *call)
{
    wp_omp_thread *self = wp_gomp_thread();
    wp_task *task = wp_gomp_membership(self, call->runtime);
    if (!task || task->gomp.has_turn)
        return wp_gomp_forward_word(call);
    take_turn(self, task, call);
    return 0;
}

uintptr_t wp_gomp_ordered_next(wp_gomp_call *call)
{
    wp_omp_thread *self = wp_gomp_thread();
    wp_task *task = wp_gomp_membership(self, call->runtime);
    /*
     * After a chunk without an ordered section, the runtime's first step is this very wait. Taken
     * here, it shows when the turn came, and the runtime's own then returns at once.
     */
    if (task && !task->gomp.has_turn)
        take_turn(self, task, call);
    if (task) {
        wp_mutex_released(self, wp_mutex_of_ordered_loop(task));
        task->gomp.has_turn = false;
    }
    return wp_gomp_forward(call);
}
