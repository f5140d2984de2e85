/*
 * libgomp ends and starts threads as its teams shrink and grow, and for every nested region. So the
 * worker that wattpath counts is a slot in a set, which any of those threads may fill. A thread
 * has one set for each depth of the teams that it leads.
 */
#pragma once

#include "sources/openmp/threads.h"

/* The records of the workers of the next team that the thread forks. NULL for want of memory. */
wp_omp_thread **wp_gomp_worker_set(wp_omp_thread *self, unsigned most);

/* As wp_omp_become_worker, for one of those records. */
wp_omp_thread *wp_gomp_become_worker(wp_omp_thread **record);

/* The team of these workers has ended, and their threads end with it. */
void wp_gomp_dismiss_workers(wp_omp_thread **records);
