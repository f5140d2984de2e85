/*
 * The clauses of tasks that may be cancelled. GCC's runtime drops such a task without a word, so
 * the taskgroup or team that waits for it holds its clauses until it starts.
 */
#pragma once

#include "base/list.h"
#include "sources/openmp/dependences.h"

/* All zeros is empty. */
typedef struct {
    atomic_bool busy;
    wp_list entries;
} wp_unstarted;

typedef struct wp_unstarted_entry wp_unstarted_entry;

/* NULL for want of memory. */
wp_unstarted_entry *wp_unstarted_add(wp_unstarted *tasks, wp_clause *clauses);

/* The task starts, and has its clauses back. */
void wp_unstarted_remove(wp_unstarted_entry *entry);

/* Once none of the tasks can start any more. */
void wp_unstarted_release(wp_unstarted *tasks, wp_dependence_pools *pools);
