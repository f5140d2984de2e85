/* Locks, critical sections, and the atomics that the runtime guards with a lock. */
#include "sources/openmp/gomp/call.h"
#include "sources/openmp/mutexes.h"

static uintptr_t acquire(const wp_gomp_call *call, uintptr_t mutex, int construct)
{
    wp_omp_thread *self = wp_gomp_thread();
    if (self)
        wp_mutex_request(self, wp_gomp_wait(self, call, construct));
    uintptr_t result = wp_gomp_forward_word(call);
    if (self)
        wp_mutex_acquired(self, mutex);
    return result;
}

static uintptr_t release(const wp_gomp_call *call, uintptr_t mutex)
{
    wp_omp_thread *self = wp_gomp_thread();
    if (self)
        wp_mutex_released(self, mutex);
    return wp_gomp_forward_word(call);
}

/* Each copy of the runtime has one mutex for all that have no name. */
static uintptr_t unnamed(const wp_gomp_call *call, wp_gomp_entry start)
{
    return (uintptr_t)call->runtime->functions[start];
}

WP_GOMP_HANDLER(critical_start,
                acquire(call, unnamed(call, WP_GOMP_critical_start), WP_CONSTRUCT_CRITICAL))
WP_GOMP_HANDLER(critical_end, release(call, unnamed(call, WP_GOMP_critical_start)))
WP_GOMP_HANDLER(atomic_start,
                acquire(call, unnamed(call, WP_GOMP_atomic_start), WP_CONSTRUCT_ATOMIC))
WP_GOMP_HANDLER(atomic_end, release(call, unnamed(call, WP_GOMP_atomic_start)))
WP_GOMP_HANDLER(named_critical_start, acquire(call, call->words[0], WP_CONSTRUCT_CRITICAL))
WP_GOMP_HANDLER(set_lock, acquire(call, call->words[0], WP_CONSTRUCT_LOCK))

/* Of a nestable lock's releases the last is the latest, so the others do no harm. */
WP_GOMP_HANDLER(unset_lock, release(call, call->words[0]))

uintptr_t wp_gomp_test_lock(wp_gomp_call *call)
{
    uintptr_t result = wp_gomp_forward_word(call);
    wp_omp_thread *self = (int)result ? wp_gomp_thread() : NULL;
    if (self)
        wp_mutex_acquired(self, call->words[0]);
    return result;
}

uintptr_t wp_gomp_destroy_lock(wp_gomp_call *call)
{
    wp_mutex_destroyed(call->words[0]);
    return wp_gomp_forward_word(call);
}
