/* A thread's table of sites, at and past its limits. */
#include "lone_job.h"

#include "code/loaded.h"
#include "ledger/sites.h"

enum { PLACES = 100000, LIGHT_NS = 1000 };

/* Any address in the program will do for a place. */
static const char code[PLACES + 1] = {1};

static int files_found;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names. */
__typeof__(wp_loaded_file_at) __real_wp_loaded_file_at, __wrap_wp_loaded_file_at;

bool __wrap_wp_loaded_file_at(const void *address, wp_loaded_file *file)
{
    files_found++;
    return __real_wp_loaded_file_at(address, file);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static int end_job(void **state __attribute__((unused)))
{
    wp_recorder_stop(false);
    return wp_recorder.ledger->overflowed;
}

static void wait_at(int place, int64_t time_ns)
{
    wp_site_add(wp_this_thread, &code[place], WP_CONSTRUCT_LOCK, time_ns);
}

typedef struct {
    int64_t sites, time_ns, heaviest_ns;
} table_sum;

static table_sum sum_table(void)
{
    table_sum sum = {0};
    WP_EACH_LINKED (const wp_site, site, wp_recorder.segment, wp_this_thread->first_site) {
        sum.sites++;
        sum.time_ns += site->time_ns;
        sum.heaviest_ns = WP_MAX(sum.heaviest_ns, site->module ? site->time_ns : 0);
    }
    return sum;
}

TEST(tens_of_thousands_of_places_are_exact_also_after_an_unload)
{
    for (int round = 0; round < 2; round++) {
        for (int place = 0; place < 30000; place++)
            wait_at(place, place);
        wp_recorder.unloads++;
    }
    assert_int_equal(files_found, 1);
    assert_int_equal(sum_table().sites, 30000);
    assert_int_equal(sum_table().heaviest_ns, 2 * 29999);
    assert_false(wp_recorder.ledger->has_unlisted_sites);
}

TEST(past_the_limit_a_heavy_place_of_short_waits_is_found_and_no_time_is_lost)
{
    enum { ROUNDS = 10, EVERY = 3 };
    int64_t heavy_ns = 0;
    for (int round = 0; round < ROUNDS; round++)
        for (int place = 0; place < PLACES; place++) {
            wait_at(place, LIGHT_NS);
            if (round && place % EVERY == 0) {
                wait_at(PLACES, LIGHT_NS);
                heavy_ns += LIGHT_NS;
            }
        }
    table_sum sum = sum_table();
    assert_int_equal(sum.time_ns, (int64_t)ROUNDS * PLACES * LIGHT_NS + heavy_ns);
    assert_in_range(sum.heaviest_ns, heavy_ns - heavy_ns / 20, heavy_ns);
    assert_in_range(sum.sites, 1 << 15, (1 << 15) + 1000);
    assert_true(wp_recorder.ledger->has_unlisted_sites);
}

#define job_test(name) cmocka_unit_test_setup_teardown(name, start_job, end_job)

int main(void)
{
    const struct CMUnitTest tests[] = {
        job_test(tens_of_thousands_of_places_are_exact_also_after_an_unload),
        job_test(past_the_limit_a_heavy_place_of_short_waits_is_found_and_no_time_is_lost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
