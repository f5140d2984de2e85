#include "unit.h"

#include "base/clock.h"
#include "model/budget.h"

enum { STEP_NS = 10000, COST_NS = 8000, WINDOW_COST_NS = 32 * COST_NS };

typedef struct {
    int64_t spent_ns, first_pause_ns;
    int windows;
    int64_t begin_ns[4096];
} course;

/* A program that would spend `cost_ns` in each step. */
static void play(course *run, int64_t length_ns, int64_t cost_ns)
{
    wp_budget budget = {0};
    *run = (course){0};
    for (int64_t now_ns = 0; now_ns < length_ns; now_ns += STEP_NS) {
        budget.spent_ns += cost_ns;
        run->spent_ns += cost_ns;
        if (wp_budget_left_ns(&budget, now_ns) >= 0)
            continue;
        wp_budget_pause(&budget, now_ns);
        run->first_pause_ns += run->windows ? 0 : now_ns;
        int64_t next_ns = wp_budget_next_window_ns(&budget, now_ns, WINDOW_COST_NS);
        assert_true(wp_budget_left_ns(&budget, next_ns) >= WINDOW_COST_NS - 1);
        require(run->windows < (int)WP_COUNT_OF(run->begin_ns));
        now_ns = run->begin_ns[run->windows++] = next_ns;
    }
}

static course run;

TEST(a_program_just_below_the_budget_is_never_paused)
{
    play(&run, 100 * WP_NS_PER_S, STEP_NS / 200 - 1);
    assert_int_equal(run.windows, 0);
}

TEST(one_above_it_spends_half_a_percent_and_the_advance)
{
    const int64_t costs_ns[] = {STEP_NS / 100, STEP_NS / 10, COST_NS};
    for (size_t i = 0; i < WP_COUNT_OF(costs_ns); i++) {
        play(&run, 10 * WP_NS_PER_S, costs_ns[i]);
        assert_in_range(run.spent_ns, 49 * WP_NS_PER_MS, 55 * WP_NS_PER_MS + COST_NS);
        assert_true(run.windows > 40);
    }
}

TEST(dense_traffic_gets_little_of_the_advance_and_soon_a_window)
{
    play(&run, WP_NS_PER_S, COST_NS);
    assert_true(run.first_pause_ns < 2 * WP_NS_PER_MS && run.begin_ns[0] < 150 * WP_NS_PER_MS);
}

TEST(windows_meet_both_phases_of_any_rhythm)
{
    play(&run, 100 * WP_NS_PER_S, COST_NS);
    int64_t mean_gap_ns = 100 * WP_NS_PER_S / run.windows;
    for (int bits = 16; bits < 31; bits++) {
        const int64_t phases_ns[] = {INT64_C(1) << bits, mean_gap_ns * (bits - 15) / 8};
        for (size_t k = 0; k < WP_COUNT_OF(phases_ns); k++) {
            int odd = 0;
            for (int i = 0; i < run.windows; i++)
                odd += (int)(run.begin_ns[i] / phases_ns[k] % 2);
            assert_near((double)odd / run.windows, 0.5, 0.07);
        }
    }
}

TEST(ranks_that_run_out_together_mostly_name_the_same_time)
{
    int same = 0;
    for (int64_t now_ns = WP_NS_PER_S; now_ns < 2 * WP_NS_PER_S; now_ns += WP_NS_PER_MS) {
        wp_budget budget = {now_ns / 200, false, true};
        same += wp_budget_next_window_ns(&budget, now_ns, WINDOW_COST_NS) ==
                wp_budget_next_window_ns(&budget, now_ns + 50000, WINDOW_COST_NS + 1000);
    }
    assert_true(same > 950);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_program_just_below_the_budget_is_never_paused),
        cmocka_unit_test(one_above_it_spends_half_a_percent_and_the_advance),
        cmocka_unit_test(dense_traffic_gets_little_of_the_advance_and_soon_a_window),
        cmocka_unit_test(windows_meet_both_phases_of_any_rhythm),
        cmocka_unit_test(ranks_that_run_out_together_mostly_name_the_same_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
