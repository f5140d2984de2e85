#include "unit.h"

#include "base/clock.h"
#include "energy/gauge.h"

#include <errno.h>

#define UJ_PER_J INT64_C(1000000)
#define PACKAGE_RANGE_UJ INT64_C(262143328850)

static const double rounding = 1e-6;
static const double still_open = -1;

/* The energy of the interval that this reading ends, or `still_open`. */
static double show(wp_gauge *gauge, int64_t now_ms, int64_t reading_j)
{
    double joules;
    return wp_gauge_update(gauge, now_ms * WP_NS_PER_MS, 0, reading_j * UJ_PER_J, &joules)
               ? joules
               : still_open;
}

static void refuse(wp_gauge *gauge, int64_t now_ms, int cause)
{
    double joules;
    assert_false(wp_gauge_update(gauge, now_ms * WP_NS_PER_MS, cause, 0, &joules));
}

static wp_gauge started_at(int64_t reading_j, int64_t range_uj)
{
    wp_gauge gauge = {.range_uj = range_uj};
    assert_near(show(&gauge, 0, reading_j), 0, 0);
    return gauge;
}

static void assert_one_gap(const wp_gauge *gauge, const char *reason, int64_t begin_ms,
                           int64_t end_ms)
{
    assert_int_equal(gauge->gap_count, 1);
    assert_contains(wp_gauge_gap_reason(gauge), reason);
    assert_int_equal(gauge->gap_begin_ns, begin_ms * WP_NS_PER_MS);
    assert_int_equal(gauge->gap_ns, (end_ms - begin_ms) * WP_NS_PER_MS);
}

TEST(every_wrap_is_seen_despite_short_failures)
{
    const int64_t ranges_uj[] = {200 * UJ_PER_J, 65532610987, PACKAGE_RANGE_UJ};
    uint64_t seed = 1;
    for (size_t i = 0; i < WP_COUNT_OF(ranges_uj); i++) {
        wp_gauge gauge = started_at(0, ranges_uj[i]);
        int64_t now_ms = 0, used_uj = 0;
        double total_j = 0, joules;
        while (used_uj < 3 * PACKAGE_RANGE_UJ) {
            int64_t interval_ms = 1 + random_below(&seed, 100);
            used_uj += interval_ms * (20000 + random_below(&seed, 500000));
            now_ms += interval_ms;
            if (random_below(&seed, 20) == 0)
                refuse(&gauge, now_ms, EIO);
            require(
                wp_gauge_update(&gauge, now_ms * WP_NS_PER_MS, 0, used_uj % ranges_uj[i], &joules));
            total_j += joules;
        }
        wp_gauge_finish(&gauge, now_ms * WP_NS_PER_MS);
        assert_near(total_j, (double)used_uj / UJ_PER_J, 0.001);
        assert_near(gauge.seen_j, total_j, 0.001);
        assert_int_equal(gauge.gap_count, 0);
    }
}

TEST(a_reset_is_not_taken_for_a_wrap)
{
    const int64_t ranges_uj[] = {PACKAGE_RANGE_UJ, 0};
    for (size_t i = 0; i < WP_COUNT_OF(ranges_uj); i++) {
        wp_gauge gauge = started_at(1000, ranges_uj[i]);
        assert_near(show(&gauge, 100, 1010), 10, rounding);
        assert_near(show(&gauge, 200, 2), 0, 0);
        assert_near(show(&gauge, 300, 9), 7, rounding);
        assert_one_gap(&gauge, "reset", 100, 200);
    }
}

TEST(a_counter_slower_than_the_sampler_has_no_gap)
{
    wp_gauge gauge = started_at(50, PACKAGE_RANGE_UJ);
    for (int64_t now_ms = 10; now_ms <= 2000; now_ms += 10)
        assert_near(show(&gauge, now_ms, 50 + now_ms / 100), now_ms % 100 ? still_open : 1,
                    rounding);
    wp_gauge_finish(&gauge, 2050 * WP_NS_PER_MS);
    assert_int_equal(gauge.gap_count, 0);
}

TEST(a_frozen_stretch_is_a_gap)
{
    wp_gauge gauge = started_at(50, PACKAGE_RANGE_UJ);
    show(&gauge, 100, 60);
    for (int64_t now_ms = 200; now_ms < 3000; now_ms += 100)
        assert_near(show(&gauge, now_ms, 60), still_open, 0);
    assert_near(show(&gauge, 3000, 65), 5, rounding);
    assert_one_gap(&gauge, "frozen", 100, 3000);
}

TEST(a_counter_that_never_moves_is_a_gap_even_in_a_short_run)
{
    wp_gauge gauge = started_at(50, PACKAGE_RANGE_UJ);
    show(&gauge, 20, 50);
    wp_gauge_finish(&gauge, 20 * WP_NS_PER_MS);
    assert_one_gap(&gauge, "frozen", 0, 20);
}

TEST(a_counter_that_is_lost_is_a_gap_to_the_end)
{
    wp_gauge gauge = started_at(50, PACKAGE_RANGE_UJ);
    show(&gauge, 100, 60);
    refuse(&gauge, 200, ENOENT);
    wp_gauge_finish(&gauge, 5000 * WP_NS_PER_MS);
    assert_near(gauge.seen_j, 10, rounding);
    assert_one_gap(&gauge, "could not be read", 100, 5000);
}

TEST(a_late_first_reading_is_a_start_and_not_energy)
{
    wp_gauge gauge = {.range_uj = PACKAGE_RANGE_UJ};
    refuse(&gauge, 0, EACCES);
    assert_near(show(&gauge, 1000, 90000), 0, 0);
    assert_one_gap(&gauge, "not permitted", 0, 1000);
}

TEST(a_pause_long_enough_to_hide_a_wrap_is_owned_up_to)
{
    wp_gauge gauge = started_at(50, PACKAGE_RANGE_UJ);
    assert_near(show(&gauge, 10000, 1050), 1000, rounding);
    assert_int_equal(gauge.gap_count, 0);
    show(&gauge, 3610000, 2000);
    assert_one_gap(&gauge, "may have wrapped", 10000, 3610000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_wrap_is_seen_despite_short_failures),
        cmocka_unit_test(a_reset_is_not_taken_for_a_wrap),
        cmocka_unit_test(a_counter_slower_than_the_sampler_has_no_gap),
        cmocka_unit_test(a_frozen_stretch_is_a_gap),
        cmocka_unit_test(a_counter_that_never_moves_is_a_gap_even_in_a_short_run),
        cmocka_unit_test(a_counter_that_is_lost_is_a_gap_to_the_end),
        cmocka_unit_test(a_late_first_reading_is_a_start_and_not_energy),
        cmocka_unit_test(a_pause_long_enough_to_hide_a_wrap_is_owned_up_to),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
