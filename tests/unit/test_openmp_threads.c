/* Real threads report teams, tasks and mutexes in the order in which a runtime would. */
#include "unit.h"

#include "ledger/overhead.h"
#include "sources/openmp/mutexes.h"
#include "sources/openmp/tasks.h"
#include "sources/openmp/teams.h"
#include "sources/openmp/tool.h"

#include <pthread.h>

enum { THREADS = 4, LOCK = 8, VARIABLE = 16 };

typedef void region_body(wp_omp_thread *self, unsigned index);

/* The runtime's own state. */
static struct {
    pthread_t workers[THREADS];
    wp_thread *slots[THREADS];
    pthread_barrier_t fork, barrier;
    pthread_mutex_t lock;
    wp_team *team;
    region_body *body; /* NULL ends the workers */
    wp_task *tasks[THREADS];
} runtime = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* Measured time moves only here, so every figure is known on paper. One thread at a time. */
static void work(int64_t time_ns)
{
    wp_stopwatch_take_back(&wp_recorder.ledger->measured, -time_ns);
}

/* Orders the threads, unknown to the source. */
static void keep_in_step(void)
{
    pthread_barrier_wait(&runtime.barrier);
}

static void barrier(wp_omp_thread *self)
{
    wp_barrier_arrive(self, (wp_omp_wait){&runtime.barrier, WP_CONSTRUCT_BARRIER});
    keep_in_step();
    wp_barrier_depart(self);
}

static void run_member(wp_omp_thread *self, unsigned index)
{
    wp_team_enter(self, runtime.team, THREADS, index);
    runtime.slots[index] = wp_this_thread;
    runtime.body(self, index);
    wp_barrier_arrive(self, (wp_omp_wait){NULL, WP_CONSTRUCT_PARALLEL});
    keep_in_step();
    wp_team_leave(self);
}

static void *serve(void *index)
{
    wp_omp_thread *self = wp_omp_begin_thread(true);
    for (;;) {
        pthread_barrier_wait(&runtime.fork);
        if (!runtime.body)
            break;
        run_member(self, (unsigned)(uintptr_t)index);
    }
    wp_team_count_last_wait(self, wp_now_ns());
    wp_omp_end_thread();
    return NULL;
}

static void parallel(region_body *body)
{
    wp_omp_thread *self = wp_omp_this_thread;
    runtime.team = wp_team_fork(self, THREADS, &runtime.fork);
    runtime.body = body;
    pthread_barrier_wait(&runtime.fork);
    run_member(self, 0);
    wp_team_join(self);
}

static int start_job(void **state __attribute__((unused)))
{
    wp_recorder_prepare();
    require(wp_recorder_open(0, 1, 1, false, &(wp_error){""}));
    wp_recorder_measure(false);
    wp_recorder_start(false);
    require(wp_omp_begin_thread(false));
    pthread_barrier_init(&runtime.fork, NULL, THREADS);
    pthread_barrier_init(&runtime.barrier, NULL, THREADS);
    for (uintptr_t index = 1; index < THREADS; index++)
        require(pthread_create(&runtime.workers[index], NULL, serve, (void *)index) == 0);
    return 0;
}

static void end_early(void)
{
    wp_recorder_stop(true);
    wp_openmp_source.end(true);
    wp_recorder_finish();
}

static int end_job(void **state __attribute__((unused)))
{
    runtime.body = NULL;
    pthread_barrier_wait(&runtime.fork);
    for (int index = 1; index < THREADS; index++)
        pthread_join(runtime.workers[index], NULL);
    wp_omp_end_thread();
    wp_recorder_stop(false);
    pthread_barrier_destroy(&runtime.fork);
    pthread_barrier_destroy(&runtime.barrier);
    return (int)wp_recorder.ledger->missed_chains;
}

static int64_t useful_ns(unsigned index)
{
    return wp_thread_useful_ns(runtime.slots[index], wp_now_ns());
}

typedef struct {
    int64_t time_ns, idle_ns, for_work_ns, undivided_ns;
} waiting;

/* The sum of a thread's sites of one construct. */
static waiting waiting_in(unsigned index, int construct)
{
    waiting sum = {0};
    WP_EACH_LINKED (const wp_site, site, wp_recorder.segment, runtime.slots[index]->first_site)
        if (site->kind == construct) {
            sum.time_ns += WP_PEEK(site->time_ns);
            sum.idle_ns += WP_PEEK(site->idle_ns);
            sum.for_work_ns += WP_PEEK(site->for_work_ns);
            sum.undivided_ns += WP_PEEK(site->undivided_ns);
        }
    return sum;
}

static int64_t waited_ns(unsigned index, int construct)
{
    return waiting_in(index, construct).time_ns;
}

static int64_t idle_ns(unsigned index)
{
    return waiting_in(index, WP_CONSTRUCT_PARALLEL).idle_ns +
           waiting_in(index, WP_CONSTRUCT_LAST_IDLE).idle_ns;
}

static wp_chains longest_chains(void)
{
    return wp_ledger_chains(wp_recorder.segment, wp_now_ns(), true);
}

/* One thread works for this long, from when all have come here until they go on. */
static void work_alone(bool is_the_one, int64_t time_ns)
{
    keep_in_step();
    if (is_the_one)
        work(time_ns);
    keep_in_step();
}

static void take_turns(wp_omp_thread *self, unsigned index)
{
    const wp_omp_wait wait = {&runtime.barrier, WP_CONSTRUCT_BARRIER};
    for (unsigned turn = 0; turn < THREADS; turn++) {
        if (index != turn)
            wp_barrier_arrive(self, wait);
        work_alone(index == turn, INT64_C(100) << turn);
        if (index == turn)
            wp_barrier_arrive(self, wait);
        keep_in_step();
        wp_barrier_depart(self);
    }
}

TEST(work_between_barriers_adds_up_to_one_chain)
{
    work(7);
    parallel(take_turns);
    work(50);
    end_early();
    assert_int_equal(useful_ns(0), 7 + 100 + 50);
    for (unsigned index = 1; index < THREADS; index++) {
        assert_int_equal(useful_ns(index), 100 << index);
        assert_int_equal(waited_ns(index, WP_CONSTRUCT_BARRIER), 1500 - (100 << index));
        assert_int_equal(idle_ns(index), 7 + 50);
    }
    wp_chains chains = longest_chains();
    assert_int_equal(chains.within_rank_ns, 1557);
    assert_int_equal(chains.across_ranks.useful_ns, 1557);
    assert_int_equal(chains.across_ranks.outside_openmp_ns, 1557);
}

/* Every other release is reported after it has happened, as LLVM's runtime does. */
static void hold_the_lock(wp_omp_thread *self, unsigned index)
{
    wp_mutex_request(self, (wp_omp_wait){&runtime.lock, WP_CONSTRUCT_LOCK});
    keep_in_step();
    pthread_mutex_lock(&runtime.lock);
    wp_mutex_acquired(self, LOCK);
    work(100);
    if (index % 2)
        wp_mutex_released(self, LOCK);
    /* It must not be useful while the next holder works. */
    wp_task_begin_wait(self, (wp_omp_wait){NULL, WP_CONSTRUCT_TASKWAIT});
    pthread_mutex_unlock(&runtime.lock);
    if (index % 2 == 0)
        wp_mutex_released(self, LOCK);
    keep_in_step();
    wp_task_end_taskwait(self);
}

TEST(a_lock_passes_its_chain_from_holder_to_holder)
{
    parallel(hold_the_lock);
    int64_t sum_ns = 0;
    for (unsigned index = 0; index < THREADS; index++) {
        assert_int_equal(useful_ns(index), 100);
        sum_ns += waited_ns(index, WP_CONSTRUCT_LOCK);
    }
    assert_int_equal(sum_ns, 100 + 200 + 300);
    assert_int_equal(longest_chains().across_ranks.useful_ns, 400);
}

static wp_task *make_task(wp_omp_thread *self)
{
    wp_task_origin origin;
    wp_task_spawn(self, &origin, true);
    wp_task *task = wp_task_open(self, &origin, false);
    require(task);
    return task;
}

/* The first writes a variable that the others read. They run in turn, though they need not. */
static void run_dependent_tasks(wp_omp_thread *self, unsigned index)
{
    for (unsigned task = 1; index == 0 && task < THREADS; task++) {
        runtime.tasks[task] = make_task(self);
        wp_task_depend(self, &runtime.tasks[task]->origin.clauses, (const void *)VARIABLE,
                       task == 1 ? WP_ACCESS_WRITE : WP_ACCESS_READ);
    }
    wp_task_begin_wait(self, (wp_omp_wait){NULL, WP_CONSTRUCT_TASKWAIT});
    for (unsigned turn = 1; turn < THREADS; turn++) {
        keep_in_step();
        if (index != turn)
            continue;
        wp_task_switch(self, NULL, WP_TASK_SUSPENDED, runtime.tasks[turn]);
        work(INT64_C(100) * turn);
        wp_task_switch(self, runtime.tasks[turn], WP_TASK_FINISHED, NULL);
    }
    keep_in_step();
    wp_task_end_taskwait(self);
}

TEST(tasks_follow_their_dependences_and_not_their_order_in_time)
{
    parallel(run_dependent_tasks);
    for (unsigned index = 0; index < THREADS; index++)
        assert_int_equal(useful_ns(index), 100 * index);
    assert_int_equal(waited_ns(0, WP_CONSTRUCT_TASKWAIT), 600);
    assert_int_equal(longest_chains().across_ranks.useful_ns, 100 + 300);
}

static void work_together(wp_omp_thread *self __attribute__((unused)), unsigned index)
{
    work_alone(index == 0, 100);
}

TEST(a_region_inside_an_mpi_call_is_not_useful_for_the_caller)
{
    wp_wait_begin(wp_this_thread, WP_WAIT_MPI, wp_now_ns());
    parallel(work_together);
    work(20);
    wp_wait_end(wp_this_thread, WP_WAIT_MPI, NULL, wp_now_ns());
    work(3);
    assert_int_equal(useful_ns(0), 3);
    assert_int_equal(wp_thread_waited_ns(wp_this_thread, wp_now_ns()), 120);
    assert_int_equal(useful_ns(1), 100);
}

static void work_before_the_end(wp_omp_thread *self, unsigned index)
{
    if (index)
        wp_barrier_arrive(self, (wp_omp_wait){NULL, WP_CONSTRUCT_PARALLEL});
    work_alone(index == 0, 100);
}

static void spend_in(wp_wait_kind kind, int64_t time_ns)
{
    wp_wait_begin(wp_this_thread, kind, wp_now_ns());
    work(time_ns);
    wp_wait_end(wp_this_thread, kind, NULL, wp_now_ns());
}

TEST(a_workers_waiting_is_divided_by_what_the_leader_did)
{
    for (int round = 0; round < 2; round++) {
        work(7);
        spend_in(WP_WAIT_MPI, 20);
        spend_in(WP_WAIT_OPENMP, 1000);
        parallel(work_before_the_end);
    }
    work(50);
    spend_in(WP_WAIT_MPI, 3);
    end_early();
    for (unsigned index = 1; index < THREADS; index++) {
        waiting region = waiting_in(index, WP_CONSTRUCT_PARALLEL);
        assert_int_equal(region.time_ns, 2 * 1127);
        assert_int_equal(region.idle_ns, 2 * 1027);
        assert_int_equal(region.for_work_ns, 2 * 107);
        assert_int_equal(region.undivided_ns, 2 * 20);
        waiting last = waiting_in(index, WP_CONSTRUCT_LAST_IDLE);
        assert_int_equal(last.for_work_ns, 50);
        assert_int_equal(last.undivided_ns, 3);
    }
}

TEST(an_mpi_call_inside_the_runtime_does_not_end_its_wait)
{
    wp_task_begin_wait(wp_omp_this_thread, (wp_omp_wait){NULL, WP_CONSTRUCT_TASKWAIT});
    wp_wait_begin(wp_this_thread, WP_WAIT_MPI, wp_now_ns());
    work(100);
    wp_wait_end(wp_this_thread, WP_WAIT_MPI, NULL, wp_now_ns());
    work(20);
    wp_task_end_taskwait(wp_omp_this_thread);
    work(3);
    assert_int_equal(wp_thread_useful_ns(wp_this_thread, wp_now_ns()), 3);
    assert_int_equal(wp_thread_waited_ns(wp_this_thread, wp_now_ns()), 0);
}

/* Each thread runs a child of a task of its neighbour's, while that reuses the parent's record. */
static void run_orphans(wp_omp_thread *self, unsigned index)
{
    wp_task *parent = make_task(self);
    wp_task_switch(self, NULL, WP_TASK_SUSPENDED, parent);
    runtime.tasks[index] = make_task(self);
    wp_task_switch(self, parent, WP_TASK_FINISHED, NULL);
    barrier(self);
    wp_task *own = make_task(self), *orphan = runtime.tasks[(index + 1) % THREADS];
    wp_task_switch(self, NULL, WP_TASK_SUSPENDED, own);
    wp_task_switch(self, own, WP_TASK_FINISHED, orphan);
    wp_task_switch(self, orphan, WP_TASK_FINISHED, NULL);
    /* ThreadSanitizer takes an early arrival at the next barrier for an order. */
    static atomic_uint arrivals;
    atomic_fetch_add_explicit(&arrivals, 1, memory_order_relaxed);
    for (unsigned all = (WP_PEEK(arrivals) + THREADS - 1) / THREADS * THREADS;
         WP_PEEK(arrivals) < all;)
        sched_yield();
}

TEST(a_task_may_outlive_its_parent_on_another_thread)
{
    parallel(run_orphans);
    for (unsigned index = 0; index < THREADS; index++)
        assert_int_equal(WP_PEEK(runtime.slots[index]->effort), 3 * WP_EFFORT_TASK);
}

enum { REGIONS = 2000, SERIAL_NS = 1000 };
static atomic_bool is_over;

/* What an early end and the writing of the results do, as often as there is time for. */
static void *finish_repeatedly(void *unused)
{
    while (!WP_PEEK(is_over)) {
        wp_team_count_last_waits(wp_now_ns());
        longest_chains();
        sched_yield();
    }
    return unused;
}

TEST(idle_time_counts_once_if_another_thread_finishes_the_ledger_meanwhile)
{
    pthread_t finisher;
    require(pthread_create(&finisher, NULL, finish_repeatedly, NULL) == 0);
    for (int region = 0; region < REGIONS; region++) {
        work(SERIAL_NS);
        parallel(work_together);
    }
    WP_POKE(is_over, true);
    pthread_join(finisher, NULL);
    for (unsigned index = 1; index < THREADS; index++)
        assert_int_equal(idle_ns(index), REGIONS * SERIAL_NS);
}

static void *freeze(void *unused)
{
    end_early();
    longest_chains();
    return unused;
}

TEST(a_frozen_ledger_stands_still_while_the_teams_go_on)
{
    /* This test alone runs by the real clock. */
    wp_recorder_measure(true);
    parallel(run_orphans);
    pthread_t freezer;
    require(pthread_create(&freezer, NULL, freeze, NULL) == 0);
    while (!WP_PEEK(wp_recorder.ledger->finished))
        parallel(run_orphans);
    pthread_join(freezer, NULL);
    int64_t frozen_ns = wp_now_ns(), worker_ns = useful_ns(1);
    wp_recorder_measure(true);
    parallel(run_orphans);
    assert_int_equal(wp_now_ns(), frozen_ns);
    assert_int_equal(useful_ns(1), worker_ns);
}

#define job_test(test) cmocka_unit_test_setup_teardown(test, start_job, end_job)

int main(void)
{
    const struct CMUnitTest tests[] = {
        job_test(work_between_barriers_adds_up_to_one_chain),
        job_test(a_lock_passes_its_chain_from_holder_to_holder),
        job_test(tasks_follow_their_dependences_and_not_their_order_in_time),
        job_test(a_region_inside_an_mpi_call_is_not_useful_for_the_caller),
        job_test(a_workers_waiting_is_divided_by_what_the_leader_did),
        job_test(an_mpi_call_inside_the_runtime_does_not_end_its_wait),
        job_test(idle_time_counts_once_if_another_thread_finishes_the_ledger_meanwhile),
        job_test(a_task_may_outlive_its_parent_on_another_thread),
        job_test(a_frozen_ledger_stands_still_while_the_teams_go_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
