/* Locks, critical sections, ordered sections, and atomics that the runtime guards with a lock. */
#pragma once

#include "sources/openmp/threads.h"

/* Not for a test of a lock, which may fail without another word. */
void wp_mutex_request(wp_omp_thread *self, wp_omp_wait wait);
/* The request was for a nestable lock that the thread holds already. */
void wp_mutex_reenter(wp_omp_thread *self);

/* `mutex` is the runtime's name for it. */
void wp_mutex_acquired(wp_omp_thread *self, uint64_t mutex);
void wp_mutex_released(wp_omp_thread *self, uint64_t mutex);
/* The same name may now stand for another. */
void wp_mutex_destroyed(uint64_t mutex);

/* A name for the turn in an implicit task's loop. After `nowait`, its team may be in several. */
WP_INLINE uint64_t wp_mutex_of_ordered_loop(const wp_task *implicit)
{
    return wp_hash_word((uintptr_t)implicit->team << 16, implicit->loops);
}
