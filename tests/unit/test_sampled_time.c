#include "unit.h"

#include "model/sampled_time.h"

static double total_of(const wp_sampled_time *sampled, const wp_time_fit *fit)
{
    return fit->computing_scale * sampled->computing_ns +
           fit->other_scale *
               (sampled->system_ns + sampled->calls_system_ns + sampled->calls_blocked_ns) +
           fit->system_ns + fit->blocked_ns + fit->unsampled_ns;
}

TEST(chance_is_not_taken_for_time_without_a_stack)
{
    /* It polls while it waits, and by chance has 570 of 1,000 samples where 600 were due. */
    wp_sampled_time sampled = {.life_ns = 1000, 1000, .all_ns = 1000, .computing_ns = 570};
    wp_time_fit fit = wp_fit_samples(&sampled, 600, false);
    assert_near(fit.computing_scale * 570, 600, 1e-9);
}

TEST(time_off_the_cpu_is_blocked_though_the_waits_poll_in_the_kernel)
{
    wp_sampled_time sampled = {.life_ns = 1000, 900, .all_ns = 500, .computing_ns = 400};
    wp_time_fit fit = wp_fit_samples(&sampled, 550, false);
    assert_near(fit.blocked_ns, 100, 1e-9);
    assert_near(fit.system_ns, 50, 1e-9);
    assert_near(fit.computing_scale, 1, 1e-9);
}

TEST(time_in_the_kernel_is_not_blocked_though_the_waits_sleep)
{
    wp_sampled_time sampled = {.life_ns = 1000, 400, .all_ns = 300, .computing_ns = 300};
    wp_time_fit fit = wp_fit_samples(&sampled, 400, false);
    assert_near(fit.system_ns, 100, 1e-9);
    assert_near(fit.blocked_ns, 0, 1e-9);
}

TEST(waiting_for_a_cpu_goes_to_the_code_that_was_held_up)
{
    wp_sampled_time sampled = {.life_ns = 1000, 400, 400, 400, 400, .calls_blocked_ns = 200};
    wp_time_fit fit = wp_fit_samples(&sampled, 1000, false);
    assert_near(fit.computing_scale, 2, 1e-9);
    assert_near(fit.other_scale, 1, 1e-9);
}

TEST(a_thread_without_a_sampler_adds_to_no_function)
{
    wp_sampled_time sampled = {.life_ns = 1000, 1000, .all_ns = 1000, .computing_ns = 1000};
    wp_time_fit fit = wp_fit_samples(&sampled, 2000, true);
    assert_near(fit.unsampled_ns, 1000, 1e-9);
    assert_near(fit.computing_scale, 1, 1e-9);
}

TEST(the_parts_always_add_up)
{
    uint64_t seed = 1;
    for (int round = 0; round < 100000; round++) {
        double figures[sizeof(wp_sampled_time) / sizeof(double) + 1];
        for (size_t i = 0; i < WP_COUNT_OF(figures); i++)
            figures[i] = random_below(&seed, 3) ? (double)random_below(&seed, 1000) : 0;
        wp_sampled_time sampled;
        memcpy(&sampled, figures + 1, sizeof sampled);
        wp_time_fit fit = wp_fit_samples(&sampled, figures[0], round % 4 == 0);
        assert_near(total_of(&sampled, &fit), figures[0], 1e-6);
        assert_true(fit.computing_scale >= 0 && fit.other_scale >= 0 && fit.system_ns >= 0 &&
                    fit.blocked_ns >= 0 && fit.unsampled_ns >= 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(chance_is_not_taken_for_time_without_a_stack),
        cmocka_unit_test(time_off_the_cpu_is_blocked_though_the_waits_poll_in_the_kernel),
        cmocka_unit_test(time_in_the_kernel_is_not_blocked_though_the_waits_sleep),
        cmocka_unit_test(waiting_for_a_cpu_goes_to_the_code_that_was_held_up),
        cmocka_unit_test(a_thread_without_a_sampler_adds_to_no_function),
        cmocka_unit_test(the_parts_always_add_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
