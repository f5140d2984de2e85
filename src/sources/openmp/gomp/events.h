/* Tasks with `detach`, which last until their event is fulfilled. libgomp names only the event. */
#pragma once

#include "sources/openmp/gomp/call.h"

typedef struct wp_gomp_event wp_gomp_event;

/*
 * It takes over the origin's clauses, and lasts until the creation, the body and the fulfilment
 * have all ended. NULL for want of memory.
 */
wp_gomp_event *wp_gomp_event_open(const wp_task_origin *origin);

/* The body starts. It may fulfil the event, or hand it on, before its creator sees the handle. */
void wp_gomp_event_start_body(wp_omp_thread *self, wp_gomp_event *event, uintptr_t handle);
void wp_gomp_event_end_body(wp_omp_thread *self, wp_gomp_event *event);

/* Gives the fulfilment, if the creator has waited for that. The handle is 0 if there is no task. */
wp_sync_point wp_gomp_event_end_creation(wp_omp_thread *self, wp_gomp_event *event,
                                         uintptr_t handle);
