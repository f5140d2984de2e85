/*
 * The `depend` clauses of sibling tasks. The OpenMP runtime names only the predecessors that have
 * yet to finish, so the edges are worked out here. The runtime keeps the order, and so when a task
 * starts, the finished siblings that conflict with it are exactly its predecessors.
 */
#pragma once

#include "adapters/openmp/moment.h"
#include "adapters/openmp/pool.h"
#include "base/map.h"

typedef enum {
    WP_ACCESS_READ,  /* in */
    WP_ACCESS_WRITE, /* out, inout, and mutexinoutset, whose tasks exclude each other */
    WP_ACCESS_SET,   /* inoutset */
    WP_ACCESS_KINDS
} wp_access;

/* One clause of one task, and through it the task's other clauses. NULL is no clause. */
typedef struct wp_clause wp_clause;

/* Each thread has its own. */
typedef struct {
    wp_pool variables, clauses;
} wp_dependence_pools;

/* For the thread that runs the parent, whose map `variables` is. False for want of memory. */
bool wp_dependences_add(wp_dependence_pools *pools, wp_map *variables, wp_clause **clauses,
                        const void *address, wp_access access);

/* The task starts. Merges the ends of its predecessors into `ready`. */
void wp_dependences_await(const wp_clause *clauses, wp_moment *ready);

void wp_dependences_finish(const wp_clause *clauses, const wp_moment *end);
void wp_dependences_release(wp_dependence_pools *pools, wp_clause *clauses);

/* Empties a parent's map, once all its children have finished. */
void wp_dependences_forget(wp_dependence_pools *pools, wp_map *variables);
