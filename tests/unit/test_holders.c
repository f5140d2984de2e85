/* A chain passes from rank to rank, and its holders are compared with exact sums. */
#include "unit.h"

#include "analysis/parts/holders.h"
#include "ledger/ledger.h"

enum { MOST_RANKS = 128, HEAVY = 77, PIECES = 4000 };

typedef struct {
    int ranks, rank_step; /* the job has rank_step times as many, which never hold the chain */
    wp_chain chain;
    int64_t held_ns[MOST_RANKS];
} relay;

static void work(relay *run, int rank, int64_t time_ns)
{
    static wp_thread thread;
    thread.useful = thread.useful_lead_ns = 0;
    wp_thread_name_rank(&thread, rank * run->rank_step, run->ranks * run->rank_step);
    wp_thread_merge(&thread, &run->chain, 0);
    wp_stopwatch_take_back(&thread.useful, -time_ns);
    run->chain = wp_thread_chain(&thread, 0);
    run->held_ns[rank] += time_ns;
}

/* As the report has them. */
static wp_path_holders read_holders(const relay *run)
{
    wp_path_holders holders = {0};
    const wp_chain *chain = &run->chain;
    int64_t margin_ns = wp_holders_margin_ns(&chain->holders, chain->useful_ns);
    for (int i = 0; i < WP_HOLDER_COUNT; i++) {
        wp_holder holder = wp_holder_at(&chain->holders, i, chain->useful_ns);
        wp_holder_record record = {chain->useful_ns, holder.rank, holder.time_ns, margin_ns};
        require(holder.rank < 0 || wp_holders_add(&holders, &record));
    }
    return holders;
}

/* `noise` is the share of the path by which counting in units may be off. */
static void check_guarantee(const relay *run, double noise)
{
    wp_path_holders holders = read_holders(run);
    double path_ns = (double)run->chain.useful_ns, listed[MOST_RANKS] = {0};
    double margin = (double)wp_holders_unlisted_ns(&holders) / path_ns;
    bool is_named[MOST_RANKS] = {0};
    for (size_t i = 0; i < holders.list.count; i++) {
        int64_t rank = holders.list.items[i].rank / run->rank_step;
        listed[rank] = (double)holders.list.items[i].time_ns / path_ns;
        is_named[rank] = i < wp_holders_named(&holders);
    }
    assert_true(margin < 0.15);
    for (int rank = 0; rank < run->ranks; rank++) {
        double share = (double)run->held_ns[rank] / path_ns;
        assert_near(share, listed[rank] + margin / 2, margin / 2 + noise);
        assert_true(is_named[rank] || share < 0.2);
        assert_true(!is_named[rank] || share >= (margin > 0 ? 0.05 : 0.01) - noise);
    }
    wp_holders_release(&holders);
}

typedef enum { EARLY, LATE, SPREAD, AT_RANDOM, AFTER_RIVALS, ORDERS } order;

/* A quarter of the pieces are the heavy rank's. */
static bool is_heavy(order when, int piece, uint64_t *seed)
{
    if (when == EARLY)
        return piece < PIECES / 4;
    if (when == SPREAD)
        return piece % 4 == 0;
    if (when == AT_RANDOM)
        return random_below(seed, 4) == 0;
    return piece >= PIECES / 2 && piece % 2 == 0;
}

static void play(relay *run, order when, int64_t piece_ns, uint64_t seed)
{
    enum { RIVALS = 6 };
    for (int piece = 0; piece < PIECES; piece++) {
        int light = (int)random_below(&seed, run->ranks - 1);
        if (when == AFTER_RIVALS && piece < PIECES / 2)
            light %= RIVALS;
        int rank = is_heavy(when, piece, &seed) ? HEAVY : light + (light >= HEAVY);
        work(run, rank, piece_ns / 2 + random_below(&seed, piece_ns));
    }
}

TEST(a_rank_with_a_quarter_of_the_path_is_named_in_any_order)
{
    for (uint64_t seed = 0; seed < 40; seed++)
        for (order when = 0; when < ORDERS; when++) {
            relay run = {MOST_RANKS, 1};
            /* From a run of milliseconds to one of months. */
            play(&run, when, INT64_C(1000) << seed % 32, seed);
            assert_true(run.held_ns[HEAVY] > run.chain.useful_ns / 5);
            check_guarantee(&run, 1e-4);
        }
}

TEST(it_is_named_even_if_each_of_its_pieces_is_smaller_than_any_other)
{
    for (uint64_t round = 0, seed = 2; round < 100; round++) {
        relay run = {MOST_RANKS, 1};
        for (int rank = 0; rank < 23; rank++) {
            if (rank >= 3)
                work(&run, HEAVY, 5 * WP_NS_PER_MS);
            work(&run, rank, (rank < 3 ? 20 : 12) * WP_NS_PER_MS - random_below(&seed, 50000));
        }
        check_guarantee(&run, 1e-4);
    }
}

TEST(the_same_holds_among_half_a_million_ranks)
{
    for (order when = 0; when < ORDERS; when++) {
        relay run = {MOST_RANKS, 4096};
        play(&run, when, WP_NS_PER_MS, when);
        check_guarantee(&run, 0.02);
    }
}

TEST(shares_of_any_size_lie_in_their_ranges)
{
    for (uint64_t round = 0, seed = 1; round < 300; round++) {
        relay run = {2 + (int)random_below(&seed, MOST_RANKS - 1), 1};
        for (int64_t left = 1 + random_below(&seed, 500); left; left--) {
            int64_t rank = random_below(&seed, 1 + random_below(&seed, run.ranks));
            work(&run, (int)rank, 1 + random_below(&seed, INT64_C(1) << random_below(&seed, 36)));
        }
        check_guarantee(&run, 1e-4);
    }
}

static void assert_says(const relay *run, const char *text)
{
    wp_path_holders holders = read_holders(run);
    assert_contains(wp_say_holders(&holders).text, text);
    wp_holders_release(&holders);
}

TEST(seven_ranks_are_exact_and_a_tiny_share_is_not_named)
{
    relay run = {MOST_RANKS, 1};
    for (int piece = 0; piece < 700; piece++)
        work(&run, piece % 7, 1000 + piece % 7 * WP_NS_PER_S);
    assert_int_equal(wp_holders_margin_ns(&run.chain.holders, run.chain.useful_ns), 0);
    assert_says(&run, "rank 6 holds 29%, rank 5 24%, rank 4 19%, rank 3 14%, rank 2 10%, "
                      "rank 1 5%.");
}

TEST(nobody_is_named_where_all_hold_the_same)
{
    relay run = {MOST_RANKS, 1};
    for (int piece = 0; piece < PIECES; piece++)
        work(&run, piece % MOST_RANKS, WP_NS_PER_MS);
    assert_says(&run, "no rank holds more than 15%.");
}

TEST(older_results_leave_all_the_rest_open)
{
    wp_path_holders holders = {0};
    require(wp_holders_add(&holders, &(wp_holder_record){WP_NS_PER_S, 1, 5000000, WP_UNKNOWN}));
    require(wp_holders_add(&holders, &(wp_holder_record){WP_NS_PER_S, 2, 305000000, WP_UNKNOWN}));
    assert_contains(wp_say_holders(&holders).text, "), rank 2 holds 30 to 100%.");
    wp_holders_release(&holders);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rank_with_a_quarter_of_the_path_is_named_in_any_order),
        cmocka_unit_test(it_is_named_even_if_each_of_its_pieces_is_smaller_than_any_other),
        cmocka_unit_test(the_same_holds_among_half_a_million_ranks),
        cmocka_unit_test(shares_of_any_size_lie_in_their_ranges),
        cmocka_unit_test(seven_ranks_are_exact_and_a_tiny_share_is_not_named),
        cmocka_unit_test(nobody_is_named_where_all_hold_the_same),
        cmocka_unit_test(older_results_leave_all_the_rest_open),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
