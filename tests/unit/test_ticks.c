/* Each tick must get the parent that it would have had if every chain had come at once. */
#include "lone_job.h"

#include "format/results/ticks.h"
#include "ledger/thread_state.h"

enum { THREADS = 3, EVENTS = 400, OTHER_RANK = 7 };

typedef struct {
    wp_thread slot;
    wp_tick_log log;
    _Atomic uint64_t head;
    wp_step_id held;
} player;

/* The same rank twice. */
static player late[THREADS], prompt[THREADS];

static struct {
    wp_step_id step;
    wp_deferred chain;
} due[EVENTS];
static int due_count;

static void become(player *thread)
{
    wp_this_thread = &thread->slot;
    wp_tick_log_offer(&thread->log, &thread->head);
    wp_this_tick_watch = (wp_tick_watch){&thread->head, thread->head, &thread->log};
}

static void work(player *thread, int64_t time_ns, bool is_sampled)
{
    become(thread);
    wp_stopwatch_take_back(&thread->slot.useful, -time_ns);
    thread->head += is_sampled;
    wp_ticks_catch_up();
}

static void take(player *thread, const wp_deferred *awaited)
{
    wp_deferred own = wp_thread_deferred(&thread->slot, 0);
    wp_deferred_merge(&own, awaited);
    wp_thread_take(&thread->slot, &own, 0);
    wp_step_hold(own.step, thread->held);
    thread->held = own.step;
}

static void await_rank(int thread, uint64_t number, uint64_t *seed)
{
    wp_deferred awaited = {wp_thread_chain(&prompt[thread].slot, 0)};
    awaited.chain.useful_ns += random_below(seed, 2000000000) - 1000000000;
    awaited.chain.reference = wp_tick_reference(OTHER_RANK, 0, number);
    take(&prompt[thread], &awaited);
    due[due_count].chain = awaited;
    take(&late[thread], &(wp_deferred){.step = due[due_count++].step = wp_step_open()});
}

static void await_thread(player *threads, int thread, int other)
{
    wp_deferred awaited = wp_thread_deferred(&threads[other].slot, 0);
    take(&threads[thread], &awaited);
}

static void deliver_one(uint64_t *seed)
{
    int chosen = (int)random_below(seed, due_count);
    wp_step_fill(due[chosen].step, &due[chosen].chain);
    due[chosen] = due[--due_count];
}

static void play(uint64_t seed)
{
    for (int i = 0; i < THREADS; i++) {
        wp_step_hold(0, late[i].held);
        late[i] = (player){.log = {wp_tick_reference(0, (uint64_t)i, 0), WP_FIRST_TICK_NUMBER}};
        prompt[i] = late[i];
    }
    for (uint64_t event = WP_FIRST_TICK_NUMBER; event < EVENTS; event++) {
        int thread = (int)random_below(&seed, THREADS), other = (int)random_below(&seed, THREADS);
        int64_t time_ns = 1 + random_below(&seed, 1000000000), choice = random_below(&seed, 4);
        bool is_sampled = random_below(&seed, 2);
        work(&late[thread], time_ns, is_sampled);
        work(&prompt[thread], time_ns, is_sampled);
        if (choice == 0) {
            await_thread(late, thread, other);
            await_thread(prompt, thread, other);
        } else if (choice == 1) {
            await_rank(thread, event, &seed);
        } else if (due_count && choice == 2) {
            deliver_one(&seed);
        }
    }
    while (due_count)
        deliver_one(&seed);
}

TEST(late_chains_give_the_same_tree_of_ticks)
{
    int from_other_rank = 0;
    for (uint64_t seed = 1; seed <= 100; seed++) {
        play(seed);
        for (int i = 0; i < THREADS; i++) {
            wp_deferred last = wp_thread_deferred(&late[i].slot, 0);
            assert_true(wp_deferred_settle(&last));
            assert_int_equal(last.chain.reference & WP_TICK_BITS,
                             prompt[i].slot.reference & WP_TICK_BITS);
            for (uint64_t k = WP_FIRST_TICK_NUMBER; k < prompt[i].log.open; k++) {
                uint64_t parent = late[i].log.ticks[k].parent & WP_TICK_BITS;
                assert_int_equal(parent, prompt[i].log.ticks[k].parent & WP_TICK_BITS);
                from_other_rank += wp_tick_rank(parent) == OTHER_RANK;
            }
        }
    }
    assert_true(from_other_rank > 1000);
}

TEST(a_sample_belongs_to_the_state_that_it_fell_in)
{
    player *thread = &late[0];
    *thread = (player){.log = {0, WP_FIRST_TICK_NUMBER}, .slot.waits_in = WP_WAIT_MPI};
    become(thread);
    thread->head = 5;
    wp_wait_end(&thread->slot, WP_WAIT_MPI, NULL, 0);
    assert_int_equal(thread->slot.reference, WP_NO_TICK);
    thread->head = 9;
    wp_sleep_ns(1000);
    wp_wait_begin(&thread->slot, WP_WAIT_MPI, 0);
    wp_wait_end(&thread->slot, WP_WAIT_MPI, NULL, 0);
    assert_int_equal(thread->log.open, WP_FIRST_TICK_NUMBER + 2);
    assert_int_equal(thread->log.ticks[WP_FIRST_TICK_NUMBER].end, 4 * 5 + WP_TICK_WAITING);
    assert_int_equal(thread->log.ticks[WP_FIRST_TICK_NUMBER + 1].end, 4 * 9 + WP_TICK_USEFUL);
    assert_int_equal(thread->slot.reference & WP_TICK_BITS, WP_FIRST_TICK_NUMBER + 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(late_chains_give_the_same_tree_of_ticks),
        cmocka_unit_test(a_sample_belongs_to_the_state_that_it_fell_in),
    };
    return cmocka_run_group_tests(tests, start_job, NULL);
}
