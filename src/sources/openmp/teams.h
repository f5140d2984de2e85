/* Parallel regions and their barriers. */
#pragma once

#include "sources/openmp/threads.h"
#include "sources/openmp/unstarted.h"

/* How a team's last region ended. Its workers read this only as their next one begins. */
typedef struct {
    _Atomic int64_t within_rank_ns, outside_openmp_ns; /* the leader's chains */
    _Atomic int64_t at_ns[]; /* for each index: when the last region that had it ended */
} wp_team_end;

/*
 * A team belongs to the thread that forks it, which uses it again for later regions. It is never
 * freed: the runtime may tell a worker that a region has ended only when the next one begins.
 */
struct wp_team {
    wp_sync_point fork;
    /* These seldom change, and so stay in the workers' caches. */
    _Alignas(WP_CACHE_LINE) const void *address;
    unsigned capacity;
    _Atomic int32_t traced_leader;
    atomic_bool is_helped; /* whether `helped` has anything */
    wp_arrival_pair *arrivals;
    wp_team_end *end;
    _Alignas(WP_CACHE_LINE) wp_gomp_region gomp;
    /* Workers seldom read the rest. */
    _Alignas(WP_CACHE_LINE) wp_team *next;
    unsigned size, barriers;
    wp_end_request *traced_ends; /* by index */
    _Atomic unsigned at_work;    /* no thread from this index on is inside a region of the team */
    int64_t overhead_ns;
    atomic_bool is_cancelled;
    wp_unstarted unstarted;
    wp_shared_point cancellation;
    wp_shared_point helped; /* the end of those of its tasks that helpers have run */
};

enum { WP_TEAM_LIMIT = 1 << 16 };

extern atomic_bool wp_team_has_forked;
WP_COLD void wp_team_start_job(void);

/* Before a fork. A process that has a parallel region is worth a job, even without MPI. */
WP_INLINE void wp_team_ensure_job(void)
{
    if (WP_UNLIKELY(!WP_PEEK(wp_team_has_forked)))
        wp_team_start_job();
}

/* `most` is the largest size that the team can have. NULL for want of memory. */
wp_team *wp_team_fork(wp_omp_thread *self, unsigned most, const void *address);
void wp_team_join(wp_omp_thread *self);

/* The leader's workers are at work from now on. Only its outermost team counts. */
WP_INLINE void wp_team_lead(const wp_team *team, unsigned size, wp_omp_time now, int64_t fork_ns)
{
    if (size < 2 || team->next)
        return;
    if (!wp_stopwatch_runs(&now.slot->leading)) {
        WP_POKE(now.slot->leads_since_ns, wp_clock_ns_of(fork_ns));
        wp_stopwatch_start(&now.slot->leading, now.ns);
    }
    if ((int32_t)size - 1 > WP_PEEK(now.slot->most_workers))
        WP_POKE(now.slot->most_workers, (int32_t)size - 1);
}

/* Each thread of the team, around its implicit task. `team` is NULL for an initial task. */
void wp_team_enter(wp_omp_thread *self, wp_team *team, unsigned size, unsigned index);
void wp_team_leave(wp_omp_thread *self);

/* The barrier that ends a region is not departed from. */
void wp_barrier_arrive(wp_omp_thread *self, wp_omp_wait wait);
void wp_barrier_depart(wp_omp_thread *self);

/* A helper has finished a task of the team, which the team's barrier waits for too. */
void wp_team_add_help(wp_team *team, const wp_sync_point *end);

/* The thread cancels the region of its team, and so frees the others from their barrier. */
void wp_team_cancel(wp_omp_thread *self);
/* Instead of wp_barrier_depart, in such a team. */
void wp_barrier_abandon(wp_omp_thread *self);

/* Counts the wait of a worker that no region will end. Any thread may call at any time. */
void wp_team_count_last_wait(wp_omp_thread *worker, int64_t now_ns);
/* Of all workers, as the ledger is finished. */
void wp_team_count_last_waits(int64_t now_ns);
