#include "unit.h"

#include "model/longest_chain.h"

#define RANKS(...)                                                                                 \
    (wp_chain_estimate[]){__VA_ARGS__}, WP_COUNT_OF(((wp_chain_estimate[]){__VA_ARGS__}))

#define assert_chain(found, length, least, most)                                                   \
    do {                                                                                           \
        wp_chain_interval chain = found;                                                           \
        assert_int_equal(chain.length_ns, length);                                                 \
        assert_int_equal(chain.least_ns, least);                                                   \
        assert_int_equal(chain.most_ns, most);                                                     \
    } while (0)

TEST(exact_chains_give_the_longest)
{
    assert_chain(wp_longest_chain(RANKS({700}, {800}, {750}), 0, 1000), 800, 800, 800);
}

/* The weights are 4 and 1. */
TEST(ranks_are_weighed_by_inverse_variance)
{
    assert_chain(wp_longest_chain(RANKS({800, 50}, {850, 100}), 0, 1000), 810, 750, 870);
}

TEST(a_rank_that_cannot_be_the_longest_has_no_say)
{
    assert_chain(wp_longest_chain(RANKS({800, 50}, {739, 10}), 0, 1000), 800, 750, 850);
}

TEST(the_mean_is_lifted_to_the_best_lower_bound)
{
    assert_chain(wp_longest_chain(RANKS({800, 50}, {700, 50}, {700, 50}), 0, 1000), 750, 700, 800);
}

TEST(an_exact_rank_is_a_floor_and_does_not_make_the_others_certain)
{
    assert_chain(wp_longest_chain(RANKS({800}, {850, 100}), 0, 1000), 850, 800, 950);
    assert_chain(wp_longest_chain(RANKS({800}, {750, 100}), 0, 1000), 800, 800, 900);
    assert_chain(wp_longest_chain(RANKS({800}, {650, 100}), 0, 1000), 800, 800, 800);
}

TEST(what_is_certain_bounds_the_chain_and_its_interval)
{
    assert_chain(wp_longest_chain(RANKS({800, 500}), 700, 1000), 800, 700, 1000);
    assert_chain(wp_longest_chain(RANKS({1200, 50}), 700, 1000), 1000, 950, 1000);
    assert_chain(wp_longest_chain(RANKS({100, 50}), 700, 1000), 700, 700, 750);
    assert_chain(wp_longest_chain(RANKS({800, 50}), 1001, 1000), 1000, 1000, 1000);
    assert_int_equal(wp_chain_uncertainty_ns(&(wp_chain_interval){800, 700, 1000}), 200);
}

TEST(the_largest_numbers_do_not_overflow)
{
    assert_chain(wp_longest_chain(RANKS({INT64_MAX, INT64_MAX}, {0, INT64_MAX}), 0, 10), 10, 0, 10);
    assert_chain(wp_longest_chain(RANKS({INT64_MAX, INT64_MAX}), 0, INT64_MAX), INT64_MAX, 0,
                 INT64_MAX);
}

/* The largest of these estimates is some 9,000 too long. */
TEST(many_noisy_ranks_do_not_lengthen_the_chain)
{
    static wp_chain_estimate ranks[10000];
    uint64_t seed = 1;
    for (size_t i = 0; i < WP_COUNT_OF(ranks); i++)
        ranks[i] = (wp_chain_estimate){800000 - 9000 + random_below(&seed, 18001), 10000};
    wp_chain_interval chain = wp_longest_chain(ranks, WP_COUNT_OF(ranks), 0, 1000000);
    assert_near(chain.length_ns, 800000, 200);
    assert_int_equal(wp_chain_uncertainty_ns(&chain), 10000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(exact_chains_give_the_longest),
        cmocka_unit_test(ranks_are_weighed_by_inverse_variance),
        cmocka_unit_test(a_rank_that_cannot_be_the_longest_has_no_say),
        cmocka_unit_test(the_mean_is_lifted_to_the_best_lower_bound),
        cmocka_unit_test(an_exact_rank_is_a_floor_and_does_not_make_the_others_certain),
        cmocka_unit_test(what_is_certain_bounds_the_chain_and_its_interval),
        cmocka_unit_test(the_largest_numbers_do_not_overflow),
        cmocka_unit_test(many_noisy_ranks_do_not_lengthen_the_chain),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
