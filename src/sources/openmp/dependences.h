/*
 * The `depend` clauses of sibling tasks. The OpenMP runtime names only the predecessors that have
 * yet to finish, so all are worked out here. The runtime keeps the order, and so when a task
 * starts, the finished siblings that conflict with it are exactly its predecessors.
 */
#pragma once

#include "base/map.h"
#include "sources/openmp/pool.h"
#include "sources/openmp/shared_point.h"

typedef enum {
    WP_ACCESS_READ,  /* in */
    WP_ACCESS_WRITE, /* out, inout, and mutexinoutset, whose tasks exclude each other */
    WP_ACCESS_SET,   /* inoutset */
    WP_ACCESS_KINDS
} wp_access;

/* One clause of one task, and through it the task's other clauses. NULL is no clause. */
typedef struct wp_clause wp_clause;

/* What the children of one task name in their clauses. All zeros is none. */
typedef struct {
    wp_map by_address;
    size_t kept; /* by the last sweep */
} wp_variables;

/* Each thread has its own. */
typedef struct {
    wp_pool variables, clauses;
} wp_dependence_pools;

/* For the thread that runs the parent. False for want of memory. */
bool wp_dependences_add(wp_dependence_pools *pools, wp_variables *variables, wp_clause **clauses,
                        const void *address, wp_access access);

/* The task starts. Merges the ends of its predecessors into `ready`. */
void wp_dependences_await(const wp_clause *clauses, wp_sync_point *ready);

void wp_dependences_finish(const wp_clause *clauses, const wp_sync_point *end);
void wp_dependences_release(wp_dependence_pools *pools, wp_clause *clauses);

enum { WP_VARIABLES_BEFORE_SWEEP = 1024, WP_IDLE_VARIABLE_LIMIT = 16384 };

/* Sweeps at these sizes cost each clause a constant time. */
WP_INLINE bool wp_dependences_need_sweep(const wp_variables *variables)
{
    return variables->by_address.count >= WP_VARIABLES_BEFORE_SWEEP + 2 * variables->kept;
}

/*
 * Drops the variables that no live task names, and whose tasks ended within the chains that the
 * parent has `now`: every later child starts from those. If more than WP_IDLE_VARIABLE_LIMIT
 * others are idle, it drops the excess too and returns false, since a chain may then be missed.
 */
bool wp_dependences_sweep(wp_dependence_pools *pools, wp_variables *variables,
                          const wp_sync_point *now);

/* The parent will have no more children. Those that are alive keep their variables. */
void wp_dependences_forget(wp_dependence_pools *pools, wp_variables *variables);
