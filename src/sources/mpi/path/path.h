/* Whether this rank follows the critical path just now, and what that has cost. Needs the lock. */
#pragma once

#include "ledger/deferred.h"
#include "model/budget.h"
#include "model/ceiling.h"
#include "sources/mpi/peers/job_clock.h"

/* What sending or taking one chain within a node is charged, by bench/overhead.py --exact-path. */
enum { WP_LOCAL_CHAIN_COST_NS = 150 };

typedef struct {
    _Atomic bool is_followed;
    /* By wp_clock_now_ns. Before then, a call need not attend to the path as it begins. */
    _Atomic int64_t idle_until_ns;
    /* When the rank's last window began, which also names it. The first begins at 0. */
    int64_t window_ns;
    /*
     * Ranks have no chains in common after a pause. So a window starts each at the job's time, and
     * chains that leave the rank have this added.
     */
    int64_t useful_offset_ns, outside_openmp_offset_ns;
    wp_budget budget;
    wp_ceiling ceiling;
} wp_following_state;

extern wp_following_state wp_following;

WP_INLINE bool wp_path_is_followed(void)
{
    return WP_PEEK(wp_following.is_followed);
}

WP_INLINE void wp_path_spend(int64_t cost_ns)
{
    wp_following.budget.spent_ns += cost_ns;
    WP_POKE(wp_following.idle_until_ns, 0);
}

typedef enum { WP_FROM_JOB = -1, WP_TO_JOB = 1 } wp_shift;

/* Nothing stays nothing. */
WP_INLINE wp_chain wp_chain_shifted(wp_chain chain, wp_shift sign)
{
    if (WP_UNLIKELY(wp_following.window_ns) && (chain.useful_ns || chain.outside_openmp_ns)) {
        chain.useful_ns += sign * wp_following.useful_offset_ns;
        chain.outside_openmp_ns += sign * wp_following.outside_openmp_offset_ns;
    }
    return chain;
}
