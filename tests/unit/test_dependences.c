#include "sources/openmp/dependences.h"
#include "unit.h"

#include <pthread.h>

/* A pool never frees its blocks, so all of them have to stay within reach. */
static wp_dependence_pools pools, other_pools;

static wp_sync_point at(int64_t time_ns)
{
    return (wp_sync_point){1, 0, {time_ns, {time_ns, time_ns}}};
}

static wp_clause *name(wp_variables *variables, uintptr_t address, wp_access access)
{
    wp_clause *clauses = NULL;
    require(wp_dependences_add(&pools, variables, &clauses, (const void *)address, access));
    return clauses;
}

/* Gives the chain that the task starts from. */
static int64_t run(wp_dependence_pools *own, wp_clause *clauses, int64_t end_ns)
{
    wp_sync_point ready = at(0), end = at(end_ns);
    wp_dependences_await(clauses, &ready);
    wp_dependences_finish(clauses, &end);
    wp_dependences_release(own, clauses);
    return ready.chains.across_ranks.useful_ns;
}

static bool sweep(wp_variables *variables, int64_t now_ns)
{
    wp_sync_point now = at(now_ns);
    return wp_dependences_sweep(&pools, variables, &now);
}

static void a_task_follows_those_that_conflict_with_it(void **state)
{
    (void)state;
    wp_variables variables = {0};
    assert_int_equal(run(&pools, name(&variables, 8, WP_ACCESS_WRITE), 10), 0);
    assert_int_equal(run(&pools, name(&variables, 8, WP_ACCESS_READ), 30), 10);
    assert_int_equal(run(&pools, name(&variables, 8, WP_ACCESS_READ), 20), 10);
    assert_int_equal(run(&pools, name(&variables, 8, WP_ACCESS_SET), 50), 30);
    assert_int_equal(run(&pools, name(&variables, 8, WP_ACCESS_SET), 40), 30);
    assert_int_equal(run(&pools, name(&variables, 8, WP_ACCESS_WRITE), 60), 50);
    assert_int_equal(run(&pools, name(&variables, 16, WP_ACCESS_WRITE), 70), 0);
    wp_dependences_forget(&pools, &variables);
}

static void a_sweep_keeps_what_is_named_or_ahead_of_the_parent(void **state)
{
    (void)state;
    wp_variables variables = {0};
    run(&pools, name(&variables, 8, WP_ACCESS_WRITE), 100);
    run(&pools, name(&variables, 16, WP_ACCESS_WRITE), 101);
    wp_clause *alive = name(&variables, 24, WP_ACCESS_WRITE);
    assert_true(sweep(&variables, 100));
    assert_int_equal(variables.by_address.count, 2);
    run(&pools, alive, 200);
    assert_int_equal(run(&pools, name(&variables, 16, WP_ACCESS_READ), 300), 101);
    assert_int_equal(run(&pools, name(&variables, 24, WP_ACCESS_READ), 300), 200);
    wp_dependences_forget(&pools, &variables);
}

static void past_the_limit_a_sweep_admits_to_losing_chains(void **state)
{
    (void)state;
    wp_variables variables = {0};
    for (uintptr_t address = 1; address <= WP_IDLE_VARIABLE_LIMIT; address++)
        run(&pools, name(&variables, address, WP_ACCESS_WRITE), 100);
    assert_true(sweep(&variables, 99));
    run(&pools, name(&variables, 0, WP_ACCESS_WRITE), 100);
    assert_false(sweep(&variables, 99));
    assert_int_equal(variables.by_address.count, WP_IDLE_VARIABLE_LIMIT);
    wp_dependences_forget(&pools, &variables);
}

static void children_keep_their_variables_after_the_parent_has_ended(void **state)
{
    (void)state;
    wp_variables parent = {0}, next = {0};
    wp_clause *writer = name(&parent, 8, WP_ACCESS_WRITE),
              *reader = name(&parent, 8, WP_ACCESS_READ);
    wp_dependences_forget(&pools, &parent);
    run(&pools, writer, 10);
    assert_int_equal(run(&pools, name(&next, 8, WP_ACCESS_WRITE), 99), 0);
    assert_int_equal(run(&pools, reader, 20), 10);
    wp_dependences_forget(&pools, &next);
}

enum { TASKS = 50000 };
static _Atomic(wp_clause *) handed_over;

static void *run_tasks(void *unused)
{
    for (int count = 0; count < TASKS;) {
        wp_clause *clauses = atomic_exchange(&handed_over, NULL);
        if (clauses)
            run(&other_pools, clauses, ++count);
        else
            sched_yield();
    }
    return unused;
}

static void variables_stay_few_while_another_thread_runs_the_tasks(void **state)
{
    (void)state;
    wp_variables variables = {0};
    size_t most = 0;
    pthread_t worker;
    require(pthread_create(&worker, NULL, run_tasks, NULL) == 0);
    for (uintptr_t task = 1; task <= TASKS; task++) {
        while (atomic_load(&handed_over))
            sched_yield();
        atomic_store(&handed_over, name(&variables, task, WP_ACCESS_WRITE));
        most = WP_MAX(most, variables.by_address.count);
        if (wp_dependences_need_sweep(&variables))
            assert_true(sweep(&variables, (int64_t)task));
    }
    pthread_join(worker, NULL);
    assert_in_range(most, WP_VARIABLES_BEFORE_SWEEP, WP_VARIABLES_BEFORE_SWEEP + 4);
    wp_dependences_forget(&pools, &variables);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_task_follows_those_that_conflict_with_it),
        cmocka_unit_test(a_sweep_keeps_what_is_named_or_ahead_of_the_parent),
        cmocka_unit_test(past_the_limit_a_sweep_admits_to_losing_chains),
        cmocka_unit_test(children_keep_their_variables_after_the_parent_has_ended),
        cmocka_unit_test(variables_stay_few_while_another_thread_runs_the_tasks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
