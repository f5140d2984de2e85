#include "unit.h"

#include "model/attribution.h"
#include "model/cpu_power.h"

static const double rounding = 1e-9;

static wp_account account_of(size_t threads)
{
    wp_account account = {0};
    for (size_t i = 0; i < threads; i++)
        require(wp_account_join(&account, i, true, (wp_progress){0}, 0));
    wp_account_admit(&account);
    return account;
}

static void assert_share(const wp_account *account, size_t i, double useful_j, double waiting_j)
{
    require(i < account->shares.count);
    assert_near(account->shares.items[i].useful_j, useful_j, rounding);
    assert_near(account->shares.items[i].waiting_j, waiting_j, rounding);
}

TEST(each_interval_is_shared_at_its_own_power)
{
    wp_account account = account_of(2);
    wp_share *shares = account.shares.items;
    shares[0].progress.useful_ns = 100, shares[1].progress.useful_ns = 25;
    wp_account_settle(&account, 100, 80);
    shares[1].progress.useful_ns = 75;
    wp_account_settle(&account, 200, 20);
    assert_share(&account, 0, 40, 10);
    assert_share(&account, 1, 10 + 5, 30 + 5);
    free(shares);
}

TEST(a_thread_on_another_package_gets_nothing)
{
    wp_account account = account_of(2);
    wp_share *shares = account.shares.items;
    shares[1].present = false, shares[1].progress.useful_ns = 100;
    wp_account_settle(&account, 100, 8);
    assert_share(&account, 0, 0, 8);
    assert_share(&account, 1, 0, 0);

    /* What it did elsewhere does not count here when it comes back. */
    shares[0].present = false, shares[1].present = true;
    wp_account_settle(&account, 200, 4);
    assert_share(&account, 1, 0, 4);

    shares[1].present = false;
    wp_account_settle(&account, 300, 3);
    assert_near(wp_account_unshared_j(&account), 3, rounding);
    assert_near(wp_account_shared_j(&account), 12, rounding);
    free(shares);
}

TEST(a_late_thread_has_waited_until_it_starts)
{
    wp_account account = account_of(1);
    account.shares.items[0].progress.useful_ns = 100;
    wp_account_settle(&account, 100, 60);
    require(wp_account_join(&account, 1, true, (wp_progress){0}, 100));
    wp_account_admit(&account);
    assert_share(&account, 0, 30, 0);
    assert_share(&account, 1, 0, 30);
    free(account.shares.items);
}

TEST(energy_is_conserved_whatever_the_threads_do)
{
    uint64_t seed = 1;
    for (int trial = 0; trial < 200; trial++) {
        wp_account account = {0};
        double sensed_j = 0;
        int64_t now_ns = 0;
        for (int step = 0; step < 60; step++) {
            int64_t interval_ns = random_below(&seed, 4) * 1000;
            now_ns += interval_ns;
            for (size_t i = 0; i < account.shares.count; i++) {
                wp_share *share = &account.shares.items[i];
                /* A sampler that races with the thread can see a little too much or too little. */
                share->progress.useful_ns += random_below(&seed, interval_ns + 200) - 100;
                share->present ^= random_below(&seed, 8) == 0;
            }
            if (random_below(&seed, 8) == 0) {
                bool present = random_below(&seed, 4) > 0;
                require(wp_account_join(&account, account.shares.count, present,
                                        (wp_progress){random_below(&seed, now_ns + 1)}, now_ns));
                wp_account_admit(&account);
            } else {
                double joules = (double)random_below(&seed, 1000) / 7;
                wp_account_settle(&account, now_ns, joules);
                sensed_j += joules;
            }
            assert_near(wp_account_shared_j(&account) + wp_account_unshared_j(&account), sensed_j,
                        rounding);
            for (size_t i = 0; i < account.shares.count; i++)
                assert_true(account.shares.items[i].useful_j >= 0 &&
                            account.shares.items[i].waiting_j >= 0);
        }
        free(account.shares.items);
    }
}

TEST(the_estimate_charges_busy_and_idle_cores)
{
    wp_cpu_power power = {.idle_watts = 2, .busy_watts = 6};
    assert_near(wp_cpu_power_joules(power, 2, 10, 5), 6 * 5 + 2 * 15, rounding);
    /* Helper threads can be busy on cores that were not counted. */
    assert_near(wp_cpu_power_joules(power, 1, 10, 12), 6 * 12, rounding);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_interval_is_shared_at_its_own_power),
        cmocka_unit_test(a_thread_on_another_package_gets_nothing),
        cmocka_unit_test(a_late_thread_has_waited_until_it_starts),
        cmocka_unit_test(energy_is_conserved_whatever_the_threads_do),
        cmocka_unit_test(the_estimate_charges_busy_and_idle_cores),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
