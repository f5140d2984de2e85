/* Whenever the chains come, threads must end with those that they would have had at once. */
#include "unit.h"

#include "ledger/deferred.h"

#include <pthread.h>

enum { THREADS = 4, WAITS = 300 };

typedef struct {
    wp_step_id step;
    wp_deferred chain;
} late_chain;

/* One rank, played twice: `prompt` gets each chain at once. */
typedef struct {
    wp_thread late[THREADS], prompt[THREADS];
    wp_step_id held[THREADS];
    late_chain due[WAITS];
    int due_count, checked[THREADS], asked[THREADS];
    int wrong;
} rank;

typedef struct {
    rank *player;
    int thread, number;
    int64_t useful_ns, outside_openmp_ns;
} expectation;

static void compare(const wp_deferred *known, const void *data)
{
    const expectation *expected = data;
    expected->player->wrong += known->chain.useful_ns != expected->useful_ns ||
                               known->chain.outside_openmp_ns != expected->outside_openmp_ns ||
                               expected->player->checked[expected->thread]++ != expected->number;
}

static void work(wp_thread *thread, int64_t useful_ns, int64_t outside_openmp_ns)
{
    wp_stopwatch_take_back(&thread->useful, -useful_ns);
    wp_stopwatch_take_back(&thread->outside_openmp, -outside_openmp_ns);
}

static void await(rank *player, int thread, const wp_deferred *late, const wp_chain *prompt)
{
    wp_deferred own = wp_thread_deferred(&player->late[thread], 0);
    wp_deferred_merge(&own, late);
    wp_thread_take(&player->late[thread], &own, 0);
    wp_step_hold(own.step, player->held[thread]);
    player->held[thread] = own.step;
    wp_thread_merge(&player->prompt[thread], prompt, 0);
}

static void await_another_rank(rank *player, int thread, uint64_t *seed)
{
    wp_chain chain = wp_thread_chain(&player->prompt[thread], 0);
    chain.useful_ns += random_below(seed, 2000) - WP_MIN(chain.useful_ns, 1000);
    chain.outside_openmp_ns += random_below(seed, 2000) - WP_MIN(chain.outside_openmp_ns, 1000);
    wp_deferred awaited = {chain};
    if (random_below(seed, 3)) {
        player->due[player->due_count++] = (late_chain){wp_step_open(), awaited};
        awaited = (wp_deferred){.step = player->due[player->due_count - 1].step};
    }
    await(player, thread, &awaited, &chain);
}

static void deliver_one(rank *player, uint64_t *seed)
{
    late_chain *chosen = &player->due[random_below(seed, player->due_count)];
    wp_step_fill(chosen->step, &chosen->chain);
    *chosen = player->due[--player->due_count];
}

static void check_thread(rank *player, int thread)
{
    wp_chain chain = wp_thread_chain(&player->prompt[thread], 0);
    expectation expected = {player, thread, player->asked[thread]++, chain.useful_ns,
                            chain.outside_openmp_ns};
    wp_deferred own = wp_thread_deferred(&player->late[thread], 0);
    WP_WHEN_KNOWN(&own, compare, &expected);
}

/* Returns how many chains were wrong, out of order or never known. */
static int play(uint64_t seed)
{
    rank *player = calloc(1, sizeof *player);
    if (!player)
        return 1;
    for (int i = 0; i < WAITS; i++) {
        int thread = (int)random_below(&seed, THREADS), other = (int)random_below(&seed, THREADS);
        int64_t useful_ns = random_below(&seed, 1000), mpi_ns = random_below(&seed, 300);
        work(&player->late[thread], useful_ns, useful_ns + mpi_ns);
        work(&player->prompt[thread], useful_ns, useful_ns + mpi_ns);
        if (random_below(&seed, 2)) {
            await_another_rank(player, thread, &seed);
        } else {
            wp_deferred late = wp_thread_deferred(&player->late[other], 0);
            wp_chain prompt = wp_thread_chain(&player->prompt[other], 0);
            await(player, thread, &late, &prompt);
        }
        check_thread(player, thread);
        while (player->due_count && random_below(&seed, 4) == 0)
            deliver_one(player, &seed);
    }
    while (player->due_count)
        deliver_one(player, &seed);
    int wrong = player->wrong;
    for (int thread = 0; thread < THREADS; thread++) {
        wrong += player->asked[thread] - player->checked[thread];
        wp_step_hold(0, player->held[thread]);
    }
    free(player);
    return wrong;
}

TEST(late_chains_give_what_prompt_ones_do)
{
    for (uint64_t seed = 0; seed < 500; seed++)
        assert_int_equal(play(seed), 0);
    assert_int_equal(wp_steps_waiting + wp_steps_lost, 0);
}

static wp_deferred long_chain(int64_t useful_ns, int64_t entered_ns, uint32_t marks)
{
    return (wp_deferred){{useful_ns, useful_ns, (uint64_t)useful_ns}, entered_ns, 0, marks};
}

TEST(the_reference_and_the_holders_come_with_the_longer_chain)
{
    static wp_thread thread;
    wp_thread_name_rank(&thread, 3, 8);
    work(&thread, 1 << 20, 1 << 20);
    wp_deferred own = wp_thread_deferred(&thread, 0), awaited = {.step = wp_step_open()};
    wp_deferred_merge(&own, &awaited);
    wp_thread_take(&thread, &own, 0);
    work(&thread, 2 << 20, 2 << 20);
    wp_deferred sent = long_chain(5 << 20, 0, 0);
    sent.chain.holders = wp_holders_of(7, 8);
    wp_step_fill(awaited.step, &sent);

    own = wp_thread_deferred(&thread, 0);
    assert_true(wp_deferred_settle(&own));
    assert_true(own.chain.useful_ns == 7 << 20 && own.chain.reference == 5 << 20);
    wp_holder last = wp_holder_at(&own.chain.holders, 0, 7 << 20);
    wp_holder earlier = wp_holder_at(&own.chain.holders, 1, 7 << 20);
    assert_true(last.rank == 3 && last.time_ns == 2 << 20);
    assert_true(earlier.rank == 7 && earlier.time_ns == 5 << 20);
}

TEST(a_chain_that_was_entered_too_late_is_ignored)
{
    for (int64_t entered_ns = 99; entered_ns <= 101; entered_ns++) {
        wp_deferred sent = long_chain(500, entered_ns, 0), prompt = sent;
        wp_deferred late = {.step = wp_step_open()};
        wp_step_id opened = late.step;
        wp_deferred_ignore_after(&prompt, 100);
        wp_deferred_ignore_after(&late, 100);
        assert_false(wp_deferred_settle(&late));
        wp_step_fill(opened, &sent);
        assert_true(wp_deferred_settle(&late));
        assert_int_equal(late.chain.useful_ns, entered_ns <= 100 ? 500 : 0);
        assert_int_equal(prompt.chain.useful_ns, late.chain.useful_ns);
    }
}

static uint32_t last_marks;

static void keep_marks(const wp_deferred *known, const void *data)
{
    (void)data;
    last_marks = known->marks;
}

TEST(a_threads_later_chains_are_dropped_with_its_wait_but_not_partial)
{
    wp_deferred awaited = {.step = wp_step_open()},
                own = {.step = awaited.step, .marks = WP_CHAIN_OWN};
    WP_WHEN_KNOWN(&own, keep_marks, &last_marks);
    wp_deferred sent = long_chain(1, 0, WP_CHAIN_PARTIAL | WP_CHAIN_DROPPED);
    wp_step_fill(awaited.step, &sent);
    assert_int_equal(last_marks, WP_CHAIN_OWN | WP_CHAIN_DROPPED);
    assert_true(wp_deferred_settle(&awaited));
    assert_int_equal(awaited.marks, sent.marks);
}

TEST(only_a_step_that_is_held_is_kept_for_long)
{
    wp_deferred held = {.step = wp_step_open()}, loose = {.step = wp_step_open()};
    wp_deferred sent = long_chain(9, 0, 0);
    wp_step_id id = held.step;
    wp_step_hold(id, 0);
    wp_step_fill(held.step, &sent);
    wp_step_fill(loose.step, &sent);
    for (int i = 0; i < 1000; i++)
        wp_step_fill(wp_step_open(), &sent);
    assert_true(wp_deferred_settle(&held) && wp_deferred_settle(&loose));
    assert_true(held.chain.useful_ns == 9 && loose.chain.useful_ns == 0);
    wp_step_hold(0, id);
}

TEST(a_shared_step_outlasts_others_and_is_missed_when_it_is_gone)
{
    wp_deferred sent = long_chain(9, 0, 0), shared = {.step = wp_step_open()};
    wp_step_share(shared.step);
    wp_step_fill(shared.step, &sent);
    for (int shares = 0; shares < 2; shares++) {
        for (int i = 0; i < 10000; i++) {
            wp_step_id id = wp_step_open();
            wp_step_fill(id, &sent);
            if (shares)
                wp_step_share(id);
        }
        wp_deferred shorter = long_chain(5, 0, 0), longer = long_chain(50, 0, 0);
        wp_deferred_merge(&shorter, &shared);
        wp_deferred_merge(&longer, &shared);
        assert_int_equal(shorter.chain.useful_ns, shares ? 5 : 9);
        assert_int_equal(wp_steps_lost, shares);
    }
}

static wp_deferred arrivals[2];

static void *meet(void *met)
{
    for (size_t i = 0; i < WP_COUNT_OF(arrivals); i++)
        wp_deferred_merge(met, &arrivals[i]);
    return NULL;
}

TEST(threads_that_join_the_same_chains_share_one_step)
{
    wp_deferred met[THREADS] = {0};
    pthread_t threads[THREADS];
    for (size_t i = 0; i < WP_COUNT_OF(arrivals); i++)
        arrivals[i].step = wp_step_open();
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, meet, &met[i]), 0);
    wp_deferred longer = long_chain(8, 0, 0), shorter = long_chain(6, 0, 0);
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        assert_int_equal(met[i].step, met[0].step);
    }
    wp_step_fill(arrivals[0].step, &longer);
    wp_step_fill(arrivals[1].step, &shorter);
    assert_true(wp_deferred_settle(&met[1]) && met[1].chain.useful_ns == 8);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(late_chains_give_what_prompt_ones_do),
        cmocka_unit_test(the_reference_and_the_holders_come_with_the_longer_chain),
        cmocka_unit_test(a_chain_that_was_entered_too_late_is_ignored),
        cmocka_unit_test(a_threads_later_chains_are_dropped_with_its_wait_but_not_partial),
        cmocka_unit_test(only_a_step_that_is_held_is_kept_for_long),
        cmocka_unit_test(a_shared_step_outlasts_others_and_is_missed_when_it_is_gone),
        cmocka_unit_test(threads_that_join_the_same_chains_share_one_step),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
