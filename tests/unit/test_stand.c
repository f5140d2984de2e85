/* Where a thread stands, as another thread reads it. */
#include "lone_job.h"

#include "ledger/sites.h"
#include "ledger/slots.h"

#include <pthread.h>

/* Any address in the program will do for a place. */
static const char code[1000] = {1};

static int end_job(void **state __attribute__((unused)))
{
    wp_recorder_stop(false);
    return 0;
}

static int64_t clock_ns(void)
{
    return wp_clock_now_ns(&wp_recorder.clock);
}

static wp_stand_view view_of(const wp_thread *thread)
{
    wp_stand_view view;
    require(wp_stand_read(wp_recorder.segment, thread, wp_now_ns(), &view));
    return view;
}

/* Every detail of a receive follows from its number. */
static uint64_t describe_receive(wp_stand *stand, int32_t number, bool is_poll)
{
    wp_stand_turn turn = wp_stand_prepare(stand, is_poll);
    WP_POKE(turn.details->head, (uint64_t)(number % WP_CALL_COUNT) | WP_STAND_FROM |
                                    (uint64_t)number << WP_STAND_COMM_SIZE_SHIFT);
    WP_POKE(turn.details->ranks[1], 0);
    WP_POKE(turn.details->tags[1], number);
    WP_POKE(turn.details->place, wp_stand_place(stand, &code[number % (int)sizeof code]));
    return turn.bits;
}

static void poll_in_vain(wp_stand *stand, int64_t at_ns)
{
    wp_stand_enter(stand, describe_receive(stand, 1, true), (uint64_t)at_ns);
    wp_stand_poll_on(stand, at_ns + 1, 0);
}

TEST(a_thread_that_is_held_up_while_it_describes_a_call_still_shows_the_last)
{
    wp_stand *stand = &wp_this_thread->stand;
    assert_int_equal(view_of(wp_this_thread).kind, WP_STAND_NO_KIND);
    poll_in_vain(stand, clock_ns() - 3600 * WP_NS_PER_S);
    poll_in_vain(stand, clock_ns());
    describe_receive(stand, 2, true);
    wp_stand_view view = view_of(wp_this_thread);
    assert_true(view.is_polling && !view.is_counted);
    assert_int_equal(view.kind, 1);
    assert_int_equal(view.awaited[0].tag, 1);
    assert_near(wp_seconds((double)view.age_ns), 3630, 30);
}

TEST(a_spell_of_polls_ends_with_another_call_or_a_long_silence)
{
    wp_stand *stand = &wp_this_thread->stand;
    poll_in_vain(stand, clock_ns() - 3600 * WP_NS_PER_S);
    poll_in_vain(stand, clock_ns() - 100 * WP_NS_PER_S);
    wp_stand_view view = view_of(wp_this_thread);
    assert_false(view.is_polling || view.is_inside || view.awaited_count);
    assert_near(wp_seconds((double)view.age_ns), 130, 31);

    wp_stand_wait(stand, WP_MPI_Barrier, code, clock_ns());
    wp_stand_leave(stand, clock_ns());
    poll_in_vain(stand, clock_ns() - 200 * WP_NS_PER_S);
    poll_in_vain(stand, clock_ns());
    assert_near(wp_seconds((double)view_of(wp_this_thread).age_ns), 230, 30);
}

TEST(the_time_of_a_dead_rank_stands_still)
{
    wp_stand *stand = &wp_this_thread->stand;
    WP_POKE(stand->counted_from_ns, 0);
    wp_stand_wait(stand, WP_MPI_Recv, code, clock_ns());
    wp_ledger_halt(wp_recorder.ledger);
    wp_stand_view before = view_of(wp_this_thread);
    wp_sleep_ns(2 * WP_NS_PER_MS);
    wp_stand_view after = view_of(wp_this_thread);
    assert_true(after.is_counted);
    assert_int_equal(after.counted_ns, before.counted_ns);
    assert_int_equal(after.age_ns, before.age_ns);
}

TEST(a_request_that_has_lost_its_entry_gets_no_peer_of_another)
{
    wp_noted_requests *noted = &wp_recorder.ledger->requests;
    uint64_t first = 1, second = 2;
    while (wp_noted_request_index(second) != wp_noted_request_index(first))
        second++;
    wp_note_request(noted, first, WP_AWAITS_RECEIVE, 0, 5);
    wp_note_request(noted, second, WP_AWAITS_SEND, 0, 6);
    wp_stand *stand = &wp_this_thread->stand;
    wp_stand_turn turn = wp_stand_prepare(stand, false);
    WP_POKE(turn.details->requests[0], first);
    WP_POKE(turn.details->requests[1], second);
    WP_POKE(turn.details->head, WP_MPI_Waitall | 2 << WP_STAND_REQUESTS_SHIFT);
    wp_stand_enter(stand, turn.bits, (uint64_t)clock_ns());
    wp_stand_view view = view_of(wp_this_thread);
    assert_true(view.awaits_unnamed);
    assert_int_equal(view.awaited_count, 1);
    assert_int_equal(view.awaited[0].role, WP_AWAITS_SEND);
    assert_int_equal(view.awaited[0].tag, 6);
}

TEST(callers_in_two_modules_keep_their_places_in_turn_and_after_an_unload)
{
    const void *callers[] = {&code[7], (const void *)stdin, &code[9]};
    for (size_t i = 0; i < 4 * WP_COUNT_OF(callers); i++) {
        const void *caller = callers[i % WP_COUNT_OF(callers)];
        uint64_t address;
        wp_offset module =
            wp_locate(wp_recorder.segment, &wp_recorder.first_module, caller, &address);
        wp_stand_wait(&wp_this_thread->stand, WP_MPI_Recv, caller, clock_ns());
        wp_stand_view view = view_of(wp_this_thread);
        assert_true(module && view.module == module);
        assert_int_equal(view.address, address);
        wp_recorder.unloads += i == 5;
    }
}

typedef struct {
    wp_thread *_Atomic slot;
    _Atomic int32_t counted; /* stands for the thread's tallies: the last receive that is in them */
    _Atomic bool stops;
} receiver;

static void *receive_on(void *argument)
{
    receiver *self = argument;
    wp_thread *slot = wp_slot_adopt(WP_BEGINS_NOW);
    int64_t time_ns = clock_ns();
    for (int32_t number = 1; !WP_PEEK(self->stops) && number < INT32_MAX; number++) {
        wp_stand_enter(&slot->stand, describe_receive(&slot->stand, number, false),
                       (uint64_t)++time_ns);
        if (number == 1)
            atomic_store(&self->slot, slot);
        /* A real call takes a moment. */
        clock_ns();
        wp_stand_leave(&slot->stand, ++time_ns);
        WP_POKE(self->counted, number);
    }
    return NULL;
}

static bool is_consistent(const wp_stand_view *view, uint64_t first_address, int32_t counted)
{
    int32_t number = view->comm_size;
    return view->kind == number % WP_CALL_COUNT && view->awaited_count == 1 &&
           view->awaited[0].tag == number &&
           view->address == first_address + (uint64_t)number % sizeof code && number > counted;
}

TEST(a_reader_never_mixes_two_calls_nor_finds_one_open_that_is_counted)
{
    enum { DIFFERENT_CALLS = 20000 };
    uint64_t first_address = (uint32_t)wp_stand_place(&wp_this_thread->stand, code);
    receiver other = {0};
    pthread_t thread;
    require(pthread_create(&thread, NULL, receive_on, &other) == 0);
    while (!atomic_load(&other.slot))
        sched_yield();
    int64_t seen = 0, faults = 0, enough_ns = wp_monotonic_ns() + WP_NS_PER_S;
    for (int32_t last = 0; seen < DIFFERENT_CALLS && (seen < 2 || wp_monotonic_ns() < enough_ns);) {
        int32_t counted = WP_PEEK(other.counted);
        wp_stand_view view = view_of(other.slot);
        if (!view.is_counted)
            continue;
        faults += !is_consistent(&view, first_address, counted);
        seen += view.comm_size != last;
        last = view.comm_size;
    }
    atomic_store(&other.stops, true);
    pthread_join(thread, NULL);
    assert_int_equal(faults, 0);
    assert_false(wp_stand_read(wp_recorder.segment, other.slot, 0, &(wp_stand_view){0}));
}

#define job_test(name) cmocka_unit_test_setup_teardown(name, start_job, end_job)

int main(void)
{
    const struct CMUnitTest tests[] = {
        job_test(a_thread_that_is_held_up_while_it_describes_a_call_still_shows_the_last),
        job_test(a_spell_of_polls_ends_with_another_call_or_a_long_silence),
        job_test(the_time_of_a_dead_rank_stands_still),
        job_test(a_request_that_has_lost_its_entry_gets_no_peer_of_another),
        job_test(callers_in_two_modules_keep_their_places_in_turn_and_after_an_unload),
        job_test(a_reader_never_mixes_two_calls_nor_finds_one_open_that_is_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
