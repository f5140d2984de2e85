/* Real threads come and go, while another reads the ledger as the sampler does. */
#include "lone_job.h"

#include "ledger/slots.h"

#include <pthread.h>

enum { AT_ONCE = 4, ROUNDS = 50 };

static pthread_barrier_t all_run;
static atomic_bool is_over;

static int end_job(void **state __attribute__((unused)))
{
    return !wp_recorder_stop(false);
}

static int count_slots(void)
{
    int count = 0;
    WP_EACH_THREAD (thread, wp_recorder.segment)
        count++;
    return count;
}

static void *read_ledger(void *unused)
{
    while (!WP_PEEK(is_over)) {
        wp_ledger_chains(wp_recorder.segment, wp_now_ns(), true);
        sched_yield();
    }
    return unused;
}

static void *meet_the_others(void *unused)
{
    wp_slot_note_start();
    wp_slot_adopt(WP_HAS_WORKED);
    pthread_barrier_wait(&all_run);
    return unused;
}

TEST(threads_that_come_in_rounds_share_the_slots_of_one_round)
{
    pthread_t reader, threads[AT_ONCE];
    pthread_barrier_init(&all_run, NULL, AT_ONCE);
    require(pthread_create(&reader, NULL, read_ledger, NULL) == 0);
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < AT_ONCE; i++)
            require(pthread_create(&threads[i], NULL, meet_the_others, NULL) == 0);
        for (int i = 0; i < AT_ONCE; i++)
            pthread_join(threads[i], NULL);
    }
    WP_POKE(is_over, true);
    pthread_join(reader, NULL);
    assert_int_equal(count_slots(), 1 + AT_ONCE);
    int64_t now_ns = wp_now_ns();
    wp_chain longest = wp_ledger_chains(wp_recorder.segment, now_ns, true).across_ranks;
    assert_true(longest.useful_ns <= now_ns && longest.outside_openmp_ns <= now_ns);
}

static int losses;

static void count_loss(wp_slot_keeper *keeper, int64_t time_ns)
{
    losses += keeper && time_ns >= 0;
}

static wp_slot_keeper keeper = {count_loss};

static void *work_for_keeper(void *slot)
{
    wp_slot_note_start();
    wp_slot_take(slot, &keeper);
    if (!wp_this_thread)
        wp_slot_adopt(WP_HAS_IDLED);
    wp_slot_keep(&keeper);
    return wp_this_thread;
}

static void *work_alone(void *unused __attribute__((unused)))
{
    wp_slot_note_start();
    return wp_slot_adopt(WP_HAS_WORKED);
}

static wp_thread *slot_of(void *(*body)(void *), void *argument)
{
    pthread_t thread;
    void *slot;
    require(pthread_create(&thread, NULL, body, argument) == 0);
    pthread_join(thread, &slot);
    return slot;
}

TEST(a_kept_slot_goes_to_another_thread_only_while_it_is_offered)
{
    wp_thread *kept = slot_of(work_for_keeper, NULL);
    wp_slot_offer(kept, &keeper);
    assert_ptr_equal(slot_of(work_for_keeper, kept), kept);
    wp_thread *other = slot_of(work_alone, NULL);
    assert_true(other != kept && losses == 0);

    assert_ptr_equal(slot_of(work_for_keeper, NULL), other);
    wp_slot_offer(kept, &keeper);
    assert_ptr_equal(slot_of(work_alone, NULL), kept);
    assert_true(losses == 1 && count_slots() == 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(threads_that_come_in_rounds_share_the_slots_of_one_round,
                                        start_job, end_job),
        cmocka_unit_test_setup_teardown(a_kept_slot_goes_to_another_thread_only_while_it_is_offered,
                                        start_job, end_job),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
