/* Where the threads of a team, a task or a lock leave their chains for each other. */
#pragma once

#include "ledger/sync_point.h"

#include <sched.h>

/* For a flag that is held only briefly, and seldom wanted by two threads at once. */
WP_INLINE bool wp_spin_try(atomic_bool *busy)
{
    return !atomic_exchange_explicit(busy, true, memory_order_acquire);
}

WP_INLINE void wp_spin_lock(atomic_bool *busy)
{
    enum { SPINS_BEFORE_YIELDING = 1000 };
    while (WP_UNLIKELY(!wp_spin_try(busy)))
        for (int spins = 0; WP_PEEK(*busy); spins++)
            if (spins >= SPINS_BEFORE_YIELDING)
                sched_yield();
}

WP_INLINE void wp_spin_unlock(atomic_bool *busy)
{
    atomic_store_explicit(busy, false, memory_order_release);
}

/* The latest of the points that several threads add. The flag is held for one merge at a time. */
typedef struct {
    atomic_bool busy;
    wp_sync_point latest;
} wp_shared_point;

WP_INLINE void wp_shared_point_add(wp_shared_point *shared, const wp_sync_point *point)
{
    wp_spin_lock(&shared->busy);
    wp_sync_point_merge(&shared->latest, point);
    wp_spin_unlock(&shared->busy);
}

WP_INLINE wp_sync_point wp_shared_point_read(wp_shared_point *shared)
{
    wp_spin_lock(&shared->busy);
    wp_sync_point point = shared->latest;
    wp_spin_unlock(&shared->busy);
    return point;
}

/* Only while no other thread can add to it. */
WP_INLINE void wp_shared_point_reset(wp_shared_point *shared)
{
    shared->latest.generation = 0;
}
