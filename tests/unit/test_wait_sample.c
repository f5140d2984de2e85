/* Made-up waits, of which some are followed. The rest must be estimated within the uncertainty. */
#include "unit.h"

#include "model/wait_sample.h"

static wp_wait_sample sample;

typedef struct {
    int64_t time_ns, gain_ns;
} wait;

typedef wait program(int64_t now_ns, uint64_t *seed);

static int stratum_of(int64_t time_ns)
{
    return wp_wait_stratum(time_ns, 13, 0, 0);
}

/* Follows 30 waits about every 20 ms, for 2 s. Returns the gain of those that it has skipped. */
static double play(program *next, uint64_t seed)
{
    memset(&sample, 0, sizeof sample);
    double skipped_ns = 0;
    for (int64_t now_ns = 0; now_ns < 2000000000;) {
        int64_t pause_ns = 10000000 + random_below(&seed, 20000000), begin_ns = now_ns + pause_ns;
        for (wait one; now_ns < begin_ns; now_ns += one.time_ns) {
            one = next(now_ns, &seed);
            wp_wait_sample_skip(&sample, stratum_of(one.time_ns), one.time_ns);
            skipped_ns += (double)one.gain_ns;
        }
        for (int i = 0; i < 30; i++) {
            wait one = next(now_ns, &seed);
            wp_wait_sample_add(&sample, stratum_of(one.time_ns), one.time_ns,
                               (wp_chain_gain){(double)one.gain_ns, 0}, false);
            now_ns += one.time_ns;
        }
        wp_wait_sample_end_window(&sample, (double)pause_ns / (double)(now_ns - begin_ns));
    }
    return skipped_ns;
}

/* The truth must lie in the interval nearly always, and that must be no wider than `most_ns`. */
static void check_intervals(program *next, double most_ns)
{
    enum { RUNS = 200 };
    int inside = 0;
    for (uint64_t seed = 0; seed < RUNS; seed++) {
        double truth_ns = play(next, seed);
        wp_gain_estimate estimate = wp_wait_sample_estimate(&sample);
        inside += fabs(estimate.gain.useful_ns - truth_ns) <= estimate.uncertainty_ns;
        assert_true(estimate.uncertainty_ns <= most_ns);
    }
    assert_true(inside >= RUNS * 9 / 10);
}

static wait noisy(int64_t now_ns, uint64_t *seed)
{
    (void)now_ns;
    int64_t gain_ns = random_below(seed, 40000);
    return (wait){10000 + gain_ns, gain_ns};
}

static wait unlike_phases(int64_t now_ns, uint64_t *seed)
{
    (void)seed;
    return now_ns / 20000000 % 2 ? (wait){100000, 90000} : (wait){10000, 0};
}

static wait phases_that_look_alike(int64_t now_ns, uint64_t *seed)
{
    (void)seed;
    return (wait){20000, now_ns / 7000000 % 2 ? 20000 : 0};
}

TEST(noise_averages_out)
{
    check_intervals(noisy, 0.025 * 2e9);
}

TEST(phases_with_waits_of_different_lengths_cost_no_accuracy)
{
    check_intervals(unlike_phases, 0.025 * 2e9);
}

TEST(phases_that_only_following_tells_apart_widen_the_interval)
{
    check_intervals(phases_that_look_alike, 0.2 * 2e9);
    assert_true(wp_wait_sample_estimate(&sample).uncertainty_ns > 0.04 * 2e9);
}

TEST(a_long_wait_that_no_window_saw_is_all_uncertain)
{
    play(unlike_phases, 1);
    wp_gain_estimate before = wp_wait_sample_estimate(&sample);
    wp_wait_sample_skip(&sample, stratum_of(5000000000), 5000000000);
    wp_gain_estimate after = wp_wait_sample_estimate(&sample);
    double gain_ns = after.gain.useful_ns - before.gain.useful_ns;
    assert_true(gain_ns - after.uncertainty_ns <= 0 && gain_ns + after.uncertainty_ns >= 5e9);
}

TEST(short_waits_are_counted_since_following_lengthens_them)
{
    memset(&sample, 0, sizeof sample);
    wp_wait_sample_add(&sample, stratum_of(900), 900, (wp_chain_gain){100, 10}, false);
    wp_wait_sample_end_window(&sample, 1);
    for (int i = 0; i < 1000; i++)
        wp_wait_sample_skip(&sample, stratum_of(300), 300);
    wp_gain_estimate estimate = wp_wait_sample_estimate(&sample);
    assert_near(estimate.gain.useful_ns, 100000, 1e-6);
    assert_near(estimate.gain.outside_openmp_ns, 10000, 1e-6);
}

TEST(gains_at_the_start_of_windows_are_in_doubt)
{
    double uncertainty_ns[2];
    for (int is_early = 0; is_early < 2; is_early++) {
        memset(&sample, 0, sizeof sample);
        for (int window = 0; window < 50; window++) {
            wp_wait_sample_add(&sample, stratum_of(1000000), 1000000, (wp_chain_gain){800000},
                               is_early);
            wp_wait_sample_end_window(&sample, 1);
            wp_wait_sample_skip(&sample, stratum_of(1000000), 1000000);
        }
        uncertainty_ns[is_early] = wp_wait_sample_estimate(&sample).uncertainty_ns;
    }
    assert_true(uncertainty_ns[0] < 2e6 && uncertainty_ns[1] >= 20e6);
}

TEST(every_wait_has_a_stratum)
{
    for (int bits = 0; bits < 63; bits++)
        for (uint64_t place = 0; place < 100; place++)
            assert_in_range(
                wp_wait_stratum(INT64_C(1) << bits, 13, INT64_C(1) << (62 - bits), place), 0,
                WP_STRATA - 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(noise_averages_out),
        cmocka_unit_test(phases_with_waits_of_different_lengths_cost_no_accuracy),
        cmocka_unit_test(phases_that_only_following_tells_apart_widen_the_interval),
        cmocka_unit_test(a_long_wait_that_no_window_saw_is_all_uncertain),
        cmocka_unit_test(short_waits_are_counted_since_following_lengthens_them),
        cmocka_unit_test(gains_at_the_start_of_windows_are_in_doubt),
        cmocka_unit_test(every_wait_has_a_stratum),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
