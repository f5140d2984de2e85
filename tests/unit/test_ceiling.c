/* Two ranks that each work for 40 ms between windows, which are 100 ms apart. */
#include "unit.h"

#include "model/ceiling.h"

enum { GAP_NS = 100000000, WORK_NS = 40000000, WINDOWS = 50 };

typedef struct {
    wp_ceiling ceiling;
    int64_t gain_ns; /* that it takes itself to have between two windows */
    bool waits;      /* for the other */
} rank;

static void play(rank ranks[2])
{
    for (int64_t window = 1; window <= WINDOWS; window++) {
        for (int i = 0; i < 2; i++) {
            int64_t own_ns = window * WORK_NS;
            wp_chain_lengths chain = {own_ns, own_ns, own_ns + window * ranks[i].gain_ns};
            int64_t told_ns = wp_ceiling_begin_window(&ranks[i].ceiling, window * GAP_NS, chain);
            if (ranks[1 - i].waits)
                wp_ceiling_hear(&ranks[1 - i].ceiling, window * GAP_NS, told_ns);
        }
    }
}

TEST(a_receiver_gains_nothing_from_a_sender_that_is_no_slower)
{
    for (int receiver = 0; receiver < 2; receiver++) {
        rank ranks[2] = {0};
        ranks[receiver] = (rank){.gain_ns = WORK_NS / 2, .waits = true};
        play(ranks);
        assert_int_equal(wp_ceiling_excess_ns(&ranks[receiver].ceiling), WINDOWS * (WORK_NS / 2));
        assert_int_equal(wp_ceiling_excess_ns(&ranks[1 - receiver].ceiling), 0);
    }
}

TEST(ranks_that_wait_for_each_other_keep_their_gains)
{
    rank ranks[2] = {{.gain_ns = WORK_NS, .waits = true},
                     {.gain_ns = WORK_NS + GAP_NS / 200, .waits = true}};
    play(ranks);
    assert_int_equal(
        wp_ceiling_excess_ns(&ranks[0].ceiling) + wp_ceiling_excess_ns(&ranks[1].ceiling), 0);
}

TEST(a_rank_that_also_waits_for_silent_ones_has_no_ceiling)
{
    rank ranks[2] = {[1] = {.ceiling.is_unknown = true, .gain_ns = WORK_NS, .waits = true}};
    play(ranks);
    assert_int_equal(wp_ceiling_excess_ns(&ranks[1].ceiling), 0);
}

TEST(one_window_without_news_is_no_excess)
{
    rank ranks[2] = {{.gain_ns = WORK_NS, .waits = true}, {.gain_ns = WORK_NS, .waits = true}};
    play(ranks);
    const int64_t window = 2 * (int64_t)WINDOWS, own_ns = window * WORK_NS;
    wp_ceiling_begin_window(&ranks[0].ceiling, window * GAP_NS,
                            (wp_chain_lengths){own_ns, own_ns, 2 * own_ns});
    assert_int_equal(wp_ceiling_excess_ns(&ranks[0].ceiling), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_receiver_gains_nothing_from_a_sender_that_is_no_slower),
        cmocka_unit_test(ranks_that_wait_for_each_other_keep_their_gains),
        cmocka_unit_test(a_rank_that_also_waits_for_silent_ones_has_no_ceiling),
        cmocka_unit_test(one_window_without_news_is_no_excess),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
