/* Parallel regions and their barriers. */
#pragma once

#include "adapters/openmp/threads.h"

/* `most` is the largest size that the team can have. NULL for want of memory. */
wp_team *wp_team_fork(wp_omp_thread *self, unsigned most, const void *address);
void wp_team_join(wp_omp_thread *self);

/* Each thread of the team, around its implicit task. `team` is NULL for an initial task. */
void wp_team_enter(wp_omp_thread *self, wp_team *team, unsigned size, unsigned index);
void wp_team_leave(wp_omp_thread *self);

/* The barrier that ends a region is not departed from. */
void wp_barrier_arrive(wp_omp_thread *self, wp_wait wait);
void wp_barrier_depart(wp_omp_thread *self);

/* The thread has run a task inside a barrier, and so arrives anew. */
void wp_barrier_return(const wp_omp_thread *self, const wp_moment *moment);

/* Books the wait of a worker that no region will end. Any thread may call, if that one is idle. */
void wp_team_settle(wp_omp_thread *worker, int64_t now_ns);
