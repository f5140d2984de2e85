#include "unit.h"

#include "sources/mpi/transport/local_queue.h"

#include <pthread.h>
#include <sched.h>

static wp_chain_message message_number(int64_t number)
{
    return (wp_chain_message){.key = (uint64_t)number,
                              .chain = {.useful_ns = 3 * number, .outside_openmp_ns = 5 * number}};
}

static bool put(wp_local_queue *queue, int64_t number)
{
    wp_chain_message message = message_number(number);
    return wp_local_queue_put(queue, &message);
}

/* False if the queue is empty. Otherwise its next message must be this one, and whole. */
static bool get(wp_local_queue *queue, int64_t number)
{
    wp_chain_message message, expected = message_number(number);
    if (!wp_local_queue_get(queue, &message))
        return false;
    assert_int_equal(message.key, expected.key);
    assert_int_equal(message.chain.useful_ns, expected.chain.useful_ns);
    assert_int_equal(message.chain.outside_openmp_ns, expected.chain.outside_openmp_ns);
    return true;
}

TEST(each_pair_has_its_own_queue_in_any_mapping)
{
    enum { RANKS = 5 };
    wp_segment *senders = wp_local_queues_create(RANKS);
    require(senders);
    wp_segment *receivers = wp_segment_attach(senders->name);
    require(receivers);
    for (int pair = 0; pair < RANKS * RANKS; pair++) {
        wp_local_queue out = wp_local_queue_open(senders, RANKS, pair / RANKS, pair % RANKS);
        wp_local_queue in = wp_local_queue_open(receivers, RANKS, pair / RANKS, pair % RANKS);
        assert_false(get(&in, 0));
        assert_true(put(&out, pair) && get(&in, pair));
        assert_false(get(&in, 0));
    }
    wp_segment_detach(receivers);
    wp_segment_detach(senders);
}

TEST(bursts_arrive_in_order_and_memory_follows_the_backlog)
{
    enum { MOST_IN_FLIGHT = 10 * WP_CHUNK_SLOTS };
    wp_segment *segment = wp_local_queues_create(2);
    require(segment);
    uint64_t used_before = segment->used, seed = 1;
    wp_local_queue out = wp_local_queue_open(segment, 2, 0, 1), in = out;
    /* As after a long run: the 32-bit numbers of the messages wrap on the way. */
    out.count = in.count = UINT32_MAX - 50000;
    for (int64_t sent = 0, received = 0; received < 200000;) {
        int64_t room = MOST_IN_FLIGHT - (sent - received);
        for (int64_t burst = random_below(&seed, room + 1); burst > 0; burst--)
            require(put(&out, sent++));
        for (int64_t burst = random_below(&seed, MOST_IN_FLIGHT); burst > 0; burst--) {
            assert_int_equal(get(&in, received), received < sent);
            received += received < sent;
        }
    }
    assert_true(segment->used - used_before <= 12 * sizeof(wp_queue_chunk));
    wp_segment_detach(segment);
}

TEST(a_full_segment_refuses_messages_until_some_are_read)
{
    wp_segment *segment = wp_segment_create(4 * sizeof(wp_queue_chunk), false);
    require(segment && wp_segment_allocate(segment, 2 * WP_CACHE_LINE));
    wp_local_queue out = wp_local_queue_open(segment, 1, 0, 0), in = out;
    int64_t sent = 0, received = 0;
    for (int round = 0; round < 5; round++) {
        while (put(&out, sent))
            sent++;
        assert_in_range(sent - received, WP_CHUNK_SLOTS, 3 * WP_CHUNK_SLOTS);
        while (get(&in, received))
            received++;
        assert_int_equal(received, sent);
    }
    wp_segment_detach(segment);
}

enum { STREAM_LENGTH = 200000 };
static _Atomic bool stream_ended;

/* Now and then it lets the reader catch up, so that chunks are reused as well as added. */
static void *send_stream(void *queue)
{
    uint64_t seed = 2;
    for (int64_t sent = 0; sent < STREAM_LENGTH && put(queue, sent); sent++)
        if (random_below(&seed, 1000) == 0)
            usleep(50);
    stream_ended = true;
    return NULL;
}

TEST(messages_cross_between_threads_whole_and_in_order)
{
    wp_segment *segment = wp_local_queues_create(2);
    require(segment);
    wp_local_queue out = wp_local_queue_open(segment, 2, 1, 0), in = out;
    pthread_t sender;
    require(pthread_create(&sender, NULL, send_stream, &out) == 0);
    int64_t received = 0;
    for (bool last_look = false; !last_look; sched_yield()) {
        last_look = stream_ended;
        while (get(&in, received))
            received++;
    }
    pthread_join(sender, NULL);
    assert_int_equal(received, STREAM_LENGTH);
    wp_segment_detach(segment);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_pair_has_its_own_queue_in_any_mapping),
        cmocka_unit_test(bursts_arrive_in_order_and_memory_follows_the_backlog),
        cmocka_unit_test(a_full_segment_refuses_messages_until_some_are_read),
        cmocka_unit_test(messages_cross_between_threads_whole_and_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
