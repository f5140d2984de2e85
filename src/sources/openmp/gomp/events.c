#include "sources/openmp/gomp/events.h"

#include "sources/openmp/tasks.h"

#include <stdlib.h>

struct wp_gomp_event {
    wp_task_origin origin;
    _Atomic int open_parts;
    /* Under the lock. */
    bool is_listed;
    const wp_omp_thread *runner;
    wp_sync_point fulfilment;
};

static struct {
    atomic_bool busy;
    wp_map by_handle; /* until they are fulfilled */
} events;

wp_gomp_event *wp_gomp_event_open(const wp_task_origin *origin)
{
    enum { CREATION_BODY_AND_FULFILMENT = 3 };
    wp_gomp_event *event = WP_KEEPING_ERRNO(calloc(1, sizeof *event));
    if (!event) {
        wp_omp_miss_chain();
        return NULL;
    }
    event->origin = *origin;
    event->open_parts = CREATION_BODY_AND_FULFILMENT;
    return event;
}

static void end_parts(wp_omp_thread *self, wp_gomp_event *event, int count)
{
    if (atomic_fetch_sub(&event->open_parts, count) != count)
        return;
    if (self)
        wp_dependences_release(&self->dependences, event->origin.clauses);
    free(event);
}

/* With the lock held. */
static void list(wp_gomp_event *event, uintptr_t handle)
{
    if (!event->is_listed && !WP_KEEPING_ERRNO(wp_map_put(&events.by_handle, handle, event)))
        wp_omp_miss_chain();
    event->is_listed = true;
}

void wp_gomp_event_start_body(wp_omp_thread *self, wp_gomp_event *event, uintptr_t handle)
{
    wp_spin_lock(&events.busy);
    list(event, handle);
    event->runner = self;
    wp_spin_unlock(&events.busy);
}

void wp_gomp_event_end_body(wp_omp_thread *self, wp_gomp_event *event)
{
    end_parts(self, event, 1);
}

wp_sync_point wp_gomp_event_end_creation(wp_omp_thread *self, wp_gomp_event *event,
                                         uintptr_t handle)
{
    wp_spin_lock(&events.busy);
    if (handle)
        list(event, handle);
    /* A task that its creator has run by now was undeferred. */
    wp_sync_point awaited = event->runner == self ? event->fulfilment : (wp_sync_point){0};
    wp_spin_unlock(&events.busy);
    end_parts(self, event, handle ? 1 : WP_PEEK(event->open_parts));
    return awaited;
}

uintptr_t wp_gomp_fulfil(wp_gomp_call *call)
{
    wp_omp_thread *self = wp_gomp_any_thread();
    wp_sync_point now = self ? wp_omp_present_point(self) : (wp_sync_point){0};
    wp_spin_lock(&events.busy);
    wp_gomp_event *event = wp_map_remove(&events.by_handle, call->words[0]);
    if (event)
        event->fulfilment = now;
    wp_spin_unlock(&events.busy);
    if (event && self)
        wp_task_announce(self, &event->origin);
    if (event)
        end_parts(self, event, 1);
    return wp_gomp_forward_word(call);
}
