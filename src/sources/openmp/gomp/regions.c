/*
 * Parallel regions and barriers. The runtime runs run_member in place of a region's body. It tells
 * nobody but the leader that the closing barrier is over, and until then tasks may still run.
 */
#include "sources/openmp/coverage.h"
#include "sources/openmp/gomp/call.h"
#include "sources/openmp/gomp/workers.h"
#include "sources/openmp/tasks.h"
#include "sources/openmp/teams.h"

#include <string.h>

/* Every call that forks begins with these. */
enum { BODY, DATA, THREADS };

static void enter_team(wp_omp_thread *self, wp_team *team, unsigned index)
{
    const wp_gomp_runtime *runtime = team->gomp.runtime;
    int level = runtime->level();
    /* A worker asks at its first barrier: the answer is in a line that the leader has written. */
    unsigned size = index == 0 || WP_PEEK(wp_recorder.trace) ? (unsigned)runtime->team_size() : 0;
    wp_team_enter(self, team, size, index);
    wp_task *task = self->implicit;
    if (WP_UNLIKELY(task->team != team))
        return;
    task->code = (const void *)team->gomp.body;
    task->gomp.runtime = runtime;
    task->gomp.level = level;
    task->gomp.end_iteration = task->gomp.depth = 0;
    self->sets_at_work += index == 0 && size > 1;
}

static void finish_body(wp_omp_thread *self, const wp_team *team)
{
    if (WP_LIKELY(self->implicit->team == team))
        wp_barrier_arrive(self, (wp_omp_wait){NULL, WP_CONSTRUCT_PARALLEL});
    else
        wp_task_begin_wait(self, (wp_omp_wait){team->address, WP_CONSTRUCT_PARALLEL});
}

static wp_omp_thread *become_worker(wp_team *team, unsigned index)
{
    wp_omp_thread *self = team->gomp.workers[index];
    if (WP_UNLIKELY(self != wp_omp_this_thread || !wp_omp_is_own(self) || !wp_this_thread))
        self = wp_gomp_become_worker(&team->gomp.workers[index]);
    /* Only now does a worker learn that its last region is over. */
    while (self && (self->implicit->outer || self->missing_implicit))
        wp_team_leave(self);
    return self;
}

static void run_member(void *argument)
{
    wp_team *team = WP_CONTAINER_OF(argument, wp_team, gomp);
    __builtin_prefetch(&team->fork);
    unsigned index = (unsigned)team->gomp.runtime->thread_number();
    /* The leader has had these lines since the last region. Their misses overlap the fork's. */
    if (index) {
        __builtin_prefetch(team->end);
        __builtin_prefetch(&team->end->at_ns[index]);
        wp_prefetch_for_writing(&team->arrivals[index]);
    }
    wp_omp_thread *self = index == 0 ? wp_omp_this_thread : become_worker(team, index);
    if (WP_LIKELY(self))
        enter_team(self, team, index);
    team->gomp.body(team->gomp.data);
    if (WP_LIKELY(self))
        finish_body(self, team);
}

/* Puts run_member into the call. NULL, with the call as it was, for want of memory. */
static wp_team *fork_team(wp_omp_thread *self, wp_gomp_call *call, uintptr_t reductions)
{
    enum { FEW_THREADS = 1024 };
    const wp_gomp_runtime *runtime = call->runtime;
    unsigned most = (unsigned)call->words[THREADS];
    if (!most)
        most = (unsigned)runtime->default_size();
    /* A program may ask for any number, and count on a thread limit. */
    if (WP_UNLIKELY(most > FEW_THREADS))
        most = WP_MIN(most, (unsigned)runtime->thread_limit());
    wp_omp_thread **workers = most <= WP_TEAM_LIMIT ? wp_gomp_worker_set(self, most) : NULL;
    /* GCC gives the call the line of whatever came before it. The body begins on the pragma's. */
    const void *site = (const char *)call->words[BODY] + 1;
    wp_team *team = workers ? wp_team_fork(self, most, site) : NULL;
    if (WP_UNLIKELY(!team)) {
        if (workers)
            wp_team_join(self);
        atomic_store(&wp_openmp_coverage.has_missed_team, true);
        return NULL;
    }
    wp_gomp_region region = {reductions, (void (*)(void *))call->words[BODY],
                             (void *)call->words[DATA], runtime, workers};
    /* Writing the same values would take the line from every worker's cache. */
    if (memcmp(&team->gomp, &region, sizeof region) != 0)
        team->gomp = region;
    call->words[BODY] = (uintptr_t)run_member;
    call->words[DATA] = (uintptr_t)&team->gomp;
    return team;
}

static void join_team(wp_omp_thread *self, const wp_team *team)
{
    bool has_workers = self->implicit->team == team && self->implicit->size > 1;
    bool is_nested = has_workers && self->implicit->gomp.level > 1;
    self->sets_at_work -= has_workers;
    wp_team_leave(self);
    wp_team_join(self);
    if (WP_UNLIKELY(is_nested))
        wp_gomp_dismiss_workers(team->gomp.workers);
}

static wp_omp_thread *leader(void)
{
    if (WP_UNLIKELY(!WP_PEEK(wp_openmp_coverage.has_gomp_team)))
        atomic_store(&wp_openmp_coverage.has_gomp_team, true);
    wp_team_ensure_job();
    return wp_gomp_any_thread();
}

static uintptr_t run_region(wp_gomp_call *call, uintptr_t reductions)
{
    wp_omp_thread *self = leader();
    /* A target task may fork while its thread is in a barrier. */
    bool was_waiting = self && self->in_runtime;
    const wp_team *team = self ? fork_team(self, call, reductions) : NULL;
    uintptr_t result = wp_gomp_forward(call);
    if (WP_LIKELY(team))
        join_team(self, team);
    if (WP_UNLIKELY(was_waiting))
        wp_task_begin_wait(self, self->task->wait);
    return result;
}

WP_GOMP_HANDLER(parallel, run_region(call, 0))
WP_GOMP_HANDLER(parallel_reductions, run_region(call, *(const uintptr_t *)call->words[DATA]))

/* Before GCC 4.9, the program itself ran the leader's body between these two calls. */
uintptr_t wp_gomp_parallel_start(wp_gomp_call *call)
{
    wp_omp_thread *self = leader();
    wp_team *team = self ? fork_team(self, call, 0) : NULL;
    uintptr_t result = wp_gomp_forward(call);
    if (team)
        enter_team(self, team, 0);
    return result;
}

uintptr_t wp_gomp_parallel_end(wp_gomp_call *call)
{
    wp_omp_thread *self = wp_gomp_thread();
    const wp_task *task = wp_gomp_membership(self, call->runtime);
    const wp_team *team = task ? task->team : NULL;
    if (team)
        finish_body(self, team);
    uintptr_t result = wp_gomp_forward_word(call);
    if (team)
        join_team(self, team);
    return result;
}

typedef enum {
    ALWAYS_PASSED,
    CANCELLED_IF_TRUE,
    SKIPPED_IF_NULL /* by the thread that runs a `single copyprivate` */
} barrier_result;

WP_INLINE uintptr_t meet(wp_gomp_call *call, int construct, barrier_result meaning)
{
    wp_omp_thread *self = wp_gomp_thread();
    wp_task *member = wp_gomp_membership(self, call->runtime);
    if (WP_UNLIKELY(!member))
        return wp_gomp_forward_word(call);
    if (!member->size)
        member->size = (unsigned)call->runtime->team_size();
    wp_barrier_arrive(self, wp_gomp_wait(self, call, construct));
    uintptr_t result = wp_gomp_forward_word(call);
    if (meaning == CANCELLED_IF_TRUE && wp_gomp_is_true(result))
        wp_barrier_abandon(self);
    else if (meaning == SKIPPED_IF_NULL && !result)
        wp_task_end_wait_for(self, NULL);
    else
        wp_barrier_depart(self);
    return result;
}

WP_GOMP_HANDLER(barrier, meet(call, WP_CONSTRUCT_BARRIER, ALWAYS_PASSED))
WP_GOMP_HANDLER(barrier_cancel, meet(call, WP_CONSTRUCT_BARRIER, CANCELLED_IF_TRUE))
WP_GOMP_HANDLER(worksharing_end, meet(call, WP_CONSTRUCT_WORKSHARING, ALWAYS_PASSED))
WP_GOMP_HANDLER(worksharing_end_cancel, meet(call, WP_CONSTRUCT_WORKSHARING, CANCELLED_IF_TRUE))
WP_GOMP_HANDLER(single_copy_start, meet(call, WP_CONSTRUCT_WORKSHARING, SKIPPED_IF_NULL))

uintptr_t wp_gomp_task_reduction_end(wp_gomp_call *call)
{
    bool is_cancelled = wp_gomp_is_true(call->words[0]);
    return is_cancelled ? wp_gomp_forward_word(call)
                        : meet(call, WP_CONSTRUCT_REDUCTION, ALWAYS_PASSED);
}

uintptr_t wp_gomp_cancel(wp_gomp_call *call)
{
    enum { CANCEL_PARALLEL = 1 };
    wp_omp_thread *self = wp_gomp_thread();
    if ((int)call->words[0] == CANCEL_PARALLEL && wp_gomp_is_true(call->words[1]) &&
        wp_gomp_membership(self, call->runtime) && call->runtime->may_cancel())
        wp_team_cancel(self);
    return wp_gomp_forward(call);
}
