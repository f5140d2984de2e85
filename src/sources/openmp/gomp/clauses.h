/* The list of `depend` clauses that GCC passes to libgomp. */
#pragma once

#include "sources/openmp/gomp/call.h"

/* Adds each to `clauses`, for a child of the task that the thread runs or for its taskwait. */
void wp_gomp_read_clauses(wp_omp_thread *self, const wp_gomp_runtime *runtime,
                          const uintptr_t *list, wp_clause **clauses);
