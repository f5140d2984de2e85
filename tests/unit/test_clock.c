#include "unit.h"

#include "base/clock.h"
#include "ledger/stopwatch.h"

#include <signal.h>
#include <sys/time.h>

/* However long the test is held up, a true reading lies between the two around it. */
static void check_against_the_system(const wp_clock *clock, int64_t tolerance_ns)
{
    int64_t before_ns = wp_monotonic_ns(), now_ns = wp_clock_now_ns(clock);
    assert_in_range(now_ns, before_ns - tolerance_ns, wp_monotonic_ns() + tolerance_ns);
}

TEST(the_clock_is_right_at_every_stage_of_calibration)
{
    wp_clock clock = {0};
    check_against_the_system(&clock, 0);
    wp_clock_begin_calibration(&clock);
    check_against_the_system(&clock, 0);
    wp_clock_end_calibration(&clock);
    wp_sleep_ns(50 * WP_NS_PER_MS);
    check_against_the_system(&clock, (wp_monotonic_ns() - clock.origin_ns) / 200);
}

TEST(the_clock_never_goes_back)
{
    wp_clock clock;
    wp_clock_begin_calibration(&clock);
    wp_clock_end_calibration(&clock);
    int64_t last_ns = 0;
    for (int i = 0; i < 100000; i++) {
        int64_t now_ns = wp_clock_now_ns(&clock);
        assert_true(now_ns >= last_ns);
        last_ns = now_ns;
    }
}

TEST(a_year_of_cycles_does_not_overflow)
{
#if defined(__x86_64__)
    const int64_t year_ns = WP_NS_PER_S * 3600 * 24 * 365;
    wp_clock at_4_ghz = {.origin_ticks = __builtin_ia32_rdtsc() - 4 * (uint64_t)year_ns,
                         .ns_per_tick_q32 = INT64_C(1) << 30};
    assert_near(wp_clock_now_ns(&at_4_ghz), year_ns, 60e9);
#else
    skip();
#endif
}

static volatile sig_atomic_t interrupted;

static void note_interruption(int number)
{
    interrupted = number;
}

TEST(signals_do_not_shorten_a_sleep)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = note_interruption}, NULL);
    int64_t start_ns = wp_monotonic_ns();
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 2000}, {0, 2000}}, NULL);
    wp_sleep_ns(30 * WP_NS_PER_MS);
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    assert_true(interrupted);
    assert_true(wp_monotonic_ns() - start_ns >= 30 * WP_NS_PER_MS);
}

TEST(a_stopwatch_adds_up_the_time_that_it_ran)
{
    const int64_t origins_ns[] = {0, 1, WP_NS_PER_S * 3600 * 24 * 3650};
    uint64_t seed = 1;
    for (size_t i = 0; i < WP_COUNT_OF(origins_ns); i++) {
        wp_stopwatch watch = 0;
        int64_t now_ns = origins_ns[i], total_ns = 0;
        bool running = false;
        for (int step = 0; step < 10000; step++) {
            bool halt = random_below(&seed, 4) == 0;
            if (halt)
                wp_stopwatch_halt(&watch, now_ns);
            else if (running)
                wp_stopwatch_stop(&watch, now_ns);
            else
                wp_stopwatch_start(&watch, now_ns);
            running = !halt && !running;
            int64_t passed_ns = random_below(&seed, step % 2 ? 3 : 100 * WP_NS_PER_S);
            now_ns += passed_ns;
            total_ns += running ? passed_ns : 0;
            assert_int_equal(wp_stopwatch_runs(&watch), running);
            assert_int_equal(wp_stopwatch_read(&watch, now_ns), total_ns);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_clock_is_right_at_every_stage_of_calibration),
        cmocka_unit_test(the_clock_never_goes_back),
        cmocka_unit_test(a_year_of_cycles_does_not_overflow),
        cmocka_unit_test(signals_do_not_shorten_a_sleep),
        cmocka_unit_test(a_stopwatch_adds_up_the_time_that_it_ran),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
