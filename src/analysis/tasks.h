/* In a step without MPI, each task has saved itself as a node. This makes nodes of their hosts. */
#pragma once

#include "analysis/summary.h"

/* The first step of wp_summary_finish. It leaves any other run alone. False for want of memory. */
bool wp_join_tasks(wp_summary *summary);

static inline bool wp_summary_is_of_tasks(const wp_summary *summary)
{
    return !wp_summary_saw_mpi(summary) && summary->run.ranks > 1;
}
