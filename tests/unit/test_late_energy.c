/* Energy that a plugin tells afterwards: its curve, the threads' history, and its series. */
#include "base/clock.h"
#include "metrics/series.h"
#include "model/history.h"
#include "unit.h"

TEST(a_curve_stays_small_and_keeps_its_energy)
{
    wp_curve curve = {0};
    const int64_t count = 3000000;
    for (int64_t i = 0; i < count; i++)
        wp_curve_add(&curve, i * WP_NS_PER_MS, (i + 1) * WP_NS_PER_MS, i < count / 2 ? 0.1 : 0.3);
    assert_in_range(curve.points.capacity, 1, 1 << 17);
    assert_near(wp_curve_joules(&curve, 1000 * WP_NS_PER_S), 1e5, 1);
    assert_near(wp_curve_joules(&curve, 3000 * WP_NS_PER_S), 6e5, 1);
    assert_int_equal(wp_curve_gap_ns(&curve, 0, 3000 * WP_NS_PER_S), 0);
    assert_near(wp_curve_gap_ns(&curve, -WP_NS_PER_S, 3001 * WP_NS_PER_S), 1996e6, 1);
    free(curve.points.items);
}

TEST(a_long_history_stays_small_and_shares_by_state)
{
    wp_history history = {0};
    wp_curve curve = {0};
    const int64_t half_ns = 5000 * WP_NS_PER_S, origin_ns = 77;
    for (int64_t now_ns = 0; now_ns <= 2 * half_ns; now_ns += 100 * WP_NS_PER_MS) {
        wp_progress *row = wp_history_add(&history, now_ns, 2 * sizeof *row, now_ns == 2 * half_ns);
        if (row) {
            row[0].useful_ns = now_ns;
            row[1].useful_ns = WP_MIN(now_ns, half_ns);
        }
    }
    assert_in_range(history.moments.count, 500, 1024);
    wp_curve_add(&curve, origin_ns, origin_ns + half_ns, 2000);
    wp_curve_add(&curve, origin_ns + half_ns, origin_ns + 2 * half_ns, 600);
    wp_account account = {0};
    require(wp_history_replay(&history, &curve, origin_ns, &account) && account.shares.count == 2);
    assert_near(account.shares.items[0].useful_j, 1300, 1e-6);
    assert_near(account.shares.items[1].useful_j, 1000, 3);
    assert_near(account.shares.items[1].waiting_j, 300, 3);
    free(account.shares.items);
    free(curve.points.items);
    wp_history_release(&history);
}

/* The joules of the values 1, 2 and 4, at 1, 2 and 3 s after the start. */
static double joules_of(wp_metric_mode mode, const char *unit)
{
    wp_curve curve = {0};
    wp_series series = {mode, WP_VALUE_INT64, 1, 0, &curve};
    snprintf(series.summary.unit, sizeof series.summary.unit, "%s", unit);
    if (wp_series_prepare_energy(&series))
        return -1;
    for (int i = 0; i < 3; i++)
        wp_series_add(&series, (i + 1) * WP_NS_PER_S, 1U << i);
    double joules = curve.points.items[curve.points.count - 1].joules;
    free(curve.points.items);
    return joules;
}

TEST(each_mode_and_unit_gives_its_joules)
{
    assert_near(joules_of(WP_ACCUMULATED_START, "J"), 3, 1e-9);
    assert_near(joules_of(WP_ACCUMULATED_LAST, "mJ"), 7e-3, 1e-9);
    assert_near(joules_of(WP_ACCUMULATED_NEXT, "kWh"), 3 * 3.6e6, 1e-3);
    assert_near(joules_of(WP_ABSOLUTE_POINT, "W"), 4.5, 1e-9);
    assert_near(joules_of(WP_ABSOLUTE_LAST, "kW"), 6000, 1e-9);
    assert_near(joules_of(WP_ABSOLUTE_NEXT, "Watt"), 3, 1e-9);
    assert_near(joules_of(WP_ABSOLUTE_POINT, "J"), -1, 0);
    assert_near(joules_of(WP_ABSOLUTE_POINT, "V"), -1, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_curve_stays_small_and_keeps_its_energy),
        cmocka_unit_test(a_long_history_stays_small_and_shares_by_state),
        cmocka_unit_test(each_mode_and_unit_gives_its_joules)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
