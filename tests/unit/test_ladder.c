#include "unit.h"

#include "base/clock.h"
#include "model/ladder.h"

enum { TRIALS = 3000, MOST_THREADS = 12 };
static const double rounding = 1e-9;

typedef struct {
    wp_ladder seconds, joules;
    double sensed_j, thread_seconds;
} outcome;

/* Its rungs are in no order, as clock error can leave them. At 0 `watts`, the power varies. */
static outcome random_run(uint64_t *seed, double watts)
{
    int64_t elapsed_ns = 1 + random_below(seed, INT64_C(1) << random_below(seed, 51));
    int64_t limit_ns = elapsed_ns + elapsed_ns / 8 + 1;
    wp_run_rungs run = {.elapsed_ns = elapsed_ns};
    int64_t *rungs[] = {&run.most_useful_ns, &run.rank_chain_ns, &run.critical_path_ns,
                        &run.outside_openmp_ns};
    for (size_t i = 0; i < WP_COUNT_OF(rungs); i++)
        *rungs[i] = random_below(seed, limit_ns);

    outcome result = {0};
    for (int64_t left = 1 + random_below(seed, MOST_THREADS); left > 0; left--) {
        wp_thread_rungs thread = {.useful_ns = 1 + random_below(seed, limit_ns)};
        thread.rank_most_useful_ns = random_below(seed, limit_ns);
        double useful_s = wp_seconds(WP_MIN(thread.useful_ns, elapsed_ns));
        double waiting_s = wp_seconds(elapsed_ns) - useful_s;
        thread.useful_j = useful_s * (watts > 0 ? watts : 1 + random_below(seed, 50));
        thread.waiting_j = waiting_s * (watts > 0 ? watts : random_below(seed, 50));
        wp_ladder_add_thread(&result.seconds, &result.joules, &run, &thread);
        result.sensed_j += thread.useful_j + thread.waiting_j;
        result.thread_seconds += wp_seconds(elapsed_ns);
    }
    return result;
}

static void assert_same_factors(wp_factors actual, wp_factors expected)
{
    assert_near(actual.parallel, expected.parallel, rounding);
    assert_near(actual.load_balance, expected.load_balance, rounding);
    assert_near(actual.communication, expected.communication, rounding);
    assert_near(actual.serialisation, expected.serialisation, rounding);
    assert_near(actual.transfer, expected.transfer, rounding);
}

TEST(a_hybrid_run_worked_out_on_paper)
{
    const int64_t s = WP_NS_PER_S;
    wp_run_rungs run = {.most_useful_ns = 5 * s,
                        .rank_chain_ns = 6 * s,
                        .critical_path_ns = 7 * s,
                        .outside_openmp_ns = 8 * s,
                        .elapsed_ns = 10 * s};
    /* Two ranks of two threads, at 10 W while useful and 2 W while waiting. */
    const int64_t useful_s[] = {5, 3, 4, 2};
    wp_ladder seconds = {0}, joules = {0};
    for (int i = 0; i < 4; i++) {
        wp_thread_rungs thread = {.useful_ns = useful_s[i] * s,
                                  .rank_most_useful_ns = (i < 2 ? 5 : 4) * s,
                                  .useful_j = 10.0 * useful_s[i],
                                  .waiting_j = 2.0 * (10 - useful_s[i])};
        wp_ladder_add_thread(&seconds, &joules, &run, &thread);
    }
    const double expected_s[] = {14, 18, 20, 24, 28, 32, 40};
    const double expected_j[] = {140, 148, 152, 160, 168, 176, 192};
    for (int k = 0; k < WP_RUNG_COUNT; k++) {
        assert_near(seconds.rung[k], expected_s[k], rounding);
        assert_near(joules.rung[k], expected_j[k], rounding);
    }
    wp_factor_tree tree = wp_ladder_factors(&seconds);
    assert_same_factors(tree.all, (wp_factors){14. / 40, 14. / 20, 20. / 40, 20. / 28, 28. / 40});
    assert_same_factors(tree.mpi, (wp_factors){0.675, 18. / 20, 0.75, 24. / 28, 28. / 32});
    assert_same_factors(tree.openmp, (wp_factors){14. / 27, 14. / 18, 2. / 3, 20. / 24, 32. / 40});
}

TEST(the_top_rung_is_what_the_sensors_saw_and_the_steps_add_up_to_it)
{
    uint64_t seed = 1;
    for (int trial = 0; trial < TRIALS; trial++) {
        outcome run = random_run(&seed, 0);
        double accounted_j = wp_ladder_useful(&run.joules);
        for (wp_cause cause = 0; cause < WP_CAUSE_COUNT; cause++) {
            assert_true(wp_ladder_loss(&run.joules, cause) >= 0);
            accounted_j += wp_ladder_loss(&run.joules, cause);
        }
        assert_near(wp_ladder_total(&run.joules) / run.sensed_j, 1, rounding);
        assert_near(accounted_j / run.sensed_j, 1, rounding);
        assert_near(wp_ladder_total(&run.seconds) / run.thread_seconds, 1, rounding);
    }
}

static void check_family(wp_factors family)
{
    const double factors[] = {family.parallel, family.load_balance, family.communication,
                              family.serialisation, family.transfer};
    for (size_t i = 0; i < WP_COUNT_OF(factors); i++)
        assert_true(factors[i] > 0 && factors[i] <= 1);
    assert_near(family.parallel, family.load_balance * family.communication, rounding);
    assert_near(family.communication, family.serialisation * family.transfer, rounding);
}

static void check_tree(const wp_ladder *ladder)
{
    wp_factor_tree tree = wp_ladder_factors(ladder);
    wp_factors mpi = tree.mpi, openmp = tree.openmp;
    check_family(tree.all);
    check_family(mpi);
    check_family(openmp);
    assert_same_factors(tree.all, (wp_factors){mpi.parallel * openmp.parallel,
                                               mpi.load_balance * openmp.load_balance,
                                               mpi.communication * openmp.communication,
                                               mpi.serialisation * openmp.serialisation,
                                               mpi.transfer * openmp.transfer});
    assert_near(tree.all.parallel, wp_ladder_useful(ladder) / wp_ladder_total(ladder), rounding);
}

TEST(factors_are_fractions_and_parents_are_products)
{
    uint64_t seed = 2;
    for (int trial = 0; trial < TRIALS; trial++) {
        outcome run = random_run(&seed, 0);
        check_tree(&run.seconds);
        check_tree(&run.joules);
    }
}

TEST(at_constant_power_energy_factors_are_time_factors)
{
    uint64_t seed = 3;
    for (int trial = 0; trial < TRIALS; trial++) {
        outcome run = random_run(&seed, 0.5 + trial % 100);
        wp_factor_tree time = wp_ladder_factors(&run.seconds);
        wp_factor_tree energy = wp_ladder_factors(&run.joules);
        assert_same_factors(energy.all, time.all);
        assert_same_factors(energy.mpi, time.mpi);
        assert_same_factors(energy.openmp, time.openmp);
    }
}

TEST(a_run_of_no_length_loses_nothing)
{
    wp_ladder seconds = {0}, joules = {0};
    wp_ladder_add_thread(&seconds, &joules, &(wp_run_rungs){0}, &(wp_thread_rungs){0});
    assert_same_factors(wp_ladder_factors(&seconds).all, (wp_factors){1, 1, 1, 1, 1});
    assert_same_factors(wp_ladder_factors(&joules).all, (wp_factors){1, 1, 1, 1, 1});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_hybrid_run_worked_out_on_paper),
        cmocka_unit_test(the_top_rung_is_what_the_sensors_saw_and_the_steps_add_up_to_it),
        cmocka_unit_test(factors_are_fractions_and_parents_are_products),
        cmocka_unit_test(at_constant_power_energy_factors_are_time_factors),
        cmocka_unit_test(a_run_of_no_length_loses_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
