/* A rank sends to itself. The size of a message stands for its envelope and its turn in that. */
#include "analysis/parts/lists.h"
#include "output/export/pairing.h"
#include "unit.h"

enum { THREADS = 3, TAGS = 3, COMMS = 2, OPEN_LIMIT = 12 };

typedef struct {
    size_t first, count;
    int32_t thread;
    int64_t earliest_ns;
} chunk;

typedef struct {
    WP_ARRAY(wp_traced) records[THREADS];
    int64_t now_ns;
    uint64_t seed, requests, turns[2][COMMS][TAGS];
    size_t messages[2];
    wp_map sizes, numbers;
    size_t numbered, unnumbered, most_held;
    bool has_caveat;
} scene;

static scene play;

static wp_traced *add(wp_trace_kind kind, uint64_t comm)
{
    const wp_traced_peer nobody = {false, -1, -1, -1, 0};
    int32_t thread = (int32_t)random_below(&play.seed, THREADS);
    wp_traced *record = WP_ARRAY_ADD(play.records[thread]);
    require(record);
    *record = (wp_traced){kind, .thread = thread, .begin_ns = play.now_ns, play.now_ns + 9};
    record->call = (wp_traced_call){"",           .transfers = true, .to = nobody, .from = nobody,
                                    .comm = comm, .comm_size = 1};
    play.now_ns += 10;
    return record;
}

static wp_traced_peer next_message(bool is_send, uint64_t comm, int32_t tag)
{
    play.messages[is_send]++;
    uint64_t turn = ++play.turns[is_send][comm - 1][tag];
    return (wp_traced_peer){true, 0, 0, tag, (turn * COMMS + comm - 1) * TAGS + (uint64_t)tag};
}

/* Gives the record that will end its request. */
static wp_traced post(bool is_send, bool blocks, bool is_cancelled, uint64_t comm, int32_t tag)
{
    wp_traced_peer message =
        is_cancelled ? (wp_traced_peer){true, 0, 0, tag} : next_message(is_send, comm, tag);
    wp_traced *posting = add(WP_TRACE_CALL, comm), ending = *posting;
    uint64_t number = blocks ? 0 : ++play.requests;
    if (is_send) {
        posting->call.to = message;
        posting->call.request = ending.call.request = number;
    } else {
        posting->call.from = ending.call.from = message;
        posting->call.receive = ending.call.receive = number;
    }
    if (!is_send && !blocks) {
        posting->call.from.world_rank = random_below(&play.seed, 2) ? 0 : -1;
        posting->call.from.tag = random_below(&play.seed, 2) ? tag : -1;
    }
    ending.kind = is_cancelled ? WP_TRACE_CANCELLED
                  : is_send    ? WP_TRACE_COMPLETED
                               : WP_TRACE_ARRIVED;
    return ending;
}

static void end(const wp_traced *ending)
{
    add(ending->kind, ending->call.comm)->call = ending->call;
}

static void take(void *context, int32_t rank, const wp_message_end *message, uint64_t number)
{
    (void)context, (void)rank;
    *(number ? &play.numbered : &play.unnumbered) += 1;
    if (!number)
        return;
    void *size = wp_map_get(&play.sizes, number),
         *known = wp_map_get(&play.numbers, message->bytes);
    assert_true(!size || (uintptr_t)size == message->bytes);
    assert_true(!known || (uintptr_t)known == number);
    require(wp_map_put(&play.sizes, number, (void *)message->bytes));
    require(wp_map_put(&play.numbers, message->bytes, (void *)number));
}

static void note_caveat(const char *text)
{
    assert_false(play.has_caveat);
    play.has_caveat = *text;
}

static int by_time(const void *first, const void *second)
{
    return WP_ORDER(((const chunk *)first)->earliest_ns, ((const chunk *)second)->earliest_ns);
}

static void pair_up(int64_t longest_chunk)
{
    WP_ARRAY(chunk) chunks = {0};
    for (int32_t thread = 0; thread < THREADS; thread++)
        for (size_t first = 0, count; first < play.records[thread].count; first += count) {
            count = 1 + (size_t)random_below(&play.seed, longest_chunk);
            count = WP_MIN(count, play.records[thread].count - first);
            int64_t earliest_ns = play.records[thread].items[first].begin_ns;
            require(WP_ADD_COPY(chunks, (chunk){first, count, thread, earliest_ns}));
        }
    WP_SORT(chunks, by_time);
    wp_trace_reading reading = {.caveat = note_caveat, .has_requests = true};
    wp_pairing pairing = {&reading, take};
    for (size_t i = 0; i < chunks.count; i++) {
        const chunk *next = &chunks.items[i];
        reading.at = (wp_trace_position){i + 1, next->earliest_ns};
        for (size_t k = next->first; k < next->first + next->count; k++)
            assert_true(wp_pairing_add(&pairing, &play.records[next->thread].items[k]));
        play.most_held = WP_MAX(play.most_held, pairing.held.count);
    }
    assert_true(wp_pairing_finish(&pairing));
    wp_pairing_release(&pairing);
    free(chunks.items);
    for (int thread = 0; thread < THREADS; thread++)
        free(play.records[thread].items);
    wp_map_clear(&play.sizes, NULL);
    wp_map_clear(&play.numbers, NULL);
}

TEST(requests_may_end_in_any_order_and_on_any_thread)
{
    for (uint64_t seed = 1; seed <= 12; seed++) {
        play = (scene){.seed = seed};
        wp_traced open[OPEN_LIMIT] = {0};
        for (int step = 0; step < 10000; step++) {
            wp_traced *place = &open[random_below(&play.seed, OPEN_LIMIT)];
            if (place->kind)
                end(place);
            bool is_send = random_below(&play.seed, 2), blocks = !random_below(&play.seed, 3);
            bool is_cancelled = !blocks && !random_below(&play.seed, 10);
            uint64_t comm = 1 + (uint64_t)random_below(&play.seed, COMMS);
            *place =
                post(is_send, blocks, is_cancelled, comm, (int32_t)random_below(&play.seed, TAGS));
            place->kind = blocks ? 0 : place->kind;
        }
        for (int i = 0; i < OPEN_LIMIT; i++)
            if (open[i].kind)
                end(&open[i]);
        pair_up(INT64_C(1) << seed);
        assert_int_equal(play.numbered, play.messages[0] + play.messages[1]);
        assert_false(play.unnumbered || play.has_caveat);
    }
}

enum { MANY = 250000 };

TEST(sends_that_nobody_waits_for_are_numbered_in_bounded_memory)
{
    play = (scene){.seed = 1};
    for (int i = 0; i < MANY; i++)
        post(true, false, false, 1, 0);
    pair_up(1000);
    assert_int_equal(play.numbered, MANY);
    assert_in_range(play.most_held, 1, MANY / 2);
}

TEST(a_receive_that_ends_too_late_costs_the_later_ones_their_numbers)
{
    play = (scene){.seed = 1};
    post(false, true, false, 1, 0);
    wp_traced late = post(false, false, false, 1, 0);
    for (int i = 0; i < MANY; i++)
        post(false, true, false, 1, 0);
    end(&late);
    pair_up(1000);
    assert_int_equal(play.numbered, 1);
    assert_int_equal(play.unnumbered, MANY + 1);
    assert_true(play.has_caveat);
    assert_in_range(play.most_held, 1, MANY / 2);
}

TEST(a_receive_that_never_ends_holds_up_no_other_communicator)
{
    play = (scene){.seed = 1};
    post(false, false, false, 2, 0);
    for (int i = 0; i < MANY; i++)
        post(false, true, false, 1, 0);
    pair_up(1000);
    assert_int_equal(play.numbered, MANY);
    assert_in_range(play.most_held, 1, MANY / 20);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(requests_may_end_in_any_order_and_on_any_thread),
        cmocka_unit_test(sends_that_nobody_waits_for_are_numbered_in_bounded_memory),
        cmocka_unit_test(a_receive_that_ends_too_late_costs_the_later_ones_their_numbers),
        cmocka_unit_test(a_receive_that_never_ends_holds_up_no_other_communicator),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
