/* Threads stand in for nodes. Their clocks read one cycle counter, so the truth is known. */
#include "sources/trace/clock_sync.h"

#include "format/trace/trace_time.h"
#include "unit.h"

#include <pthread.h>
#include <sys/socket.h>

enum { NODES = 11 };

typedef struct {
    wp_group leaders;
    wp_clock clock;
    wp_clock_sync sync;
    int sockets[NODES];
    unsigned partners; /* one bit each */
} node;

static node nodes[NODES];

static void send_to(const wp_group *group, const void *data, size_t size, int to)
{
    nodes[group->rank].partners |= 1U << to;
    if (!wp_write_all(nodes[group->rank].sockets[to], data, size))
        abort();
}

static void receive_from(const wp_group *group, void *data, size_t size, int from)
{
    if (recv(nodes[group->rank].sockets[from], data, size, MSG_WAITALL) != (ssize_t)size)
        abort();
}

static const wp_group_operations operations = {.send = send_to, .receive = receive_from};

static void *run_node(void *argument)
{
    node *self = argument;
    wp_clock_sync_start(&self->sync, &self->leaders, &self->clock);
    wp_sleep_ns(100 * WP_NS_PER_MS);
    wp_clock_sync_finish(&self->sync, &self->leaders, &self->clock);
    return NULL;
}

static int64_t at_ticks(const wp_clock *clock, uint64_t ticks)
{
    __int128 elapsed = (int64_t)(ticks - clock->origin_ticks);
    return clock->origin_ns + (int64_t)((elapsed * clock->ns_per_tick_q32) >> 32);
}

static uint64_t ticks_at(const wp_clock *clock, int64_t time_ns)
{
    __int128 elapsed_ns = time_ns - clock->origin_ns;
    return clock->origin_ticks +
           (uint64_t)(elapsed_ns * (INT64_C(1) << 32) / clock->ns_per_tick_q32);
}

TEST(offsets_and_drifts_are_corrected_within_the_stated_uncertainty)
{
    wp_clock base;
    wp_clock_begin_calibration(&base);
    wp_clock_end_calibration(&base);
    if (!base.ns_per_tick_q32)
        skip();
    for (int i = 0; i < NODES; i++) {
        nodes[i].leaders = (wp_group){i, NODES, &operations, NULL};
        nodes[i].clock = base;
        nodes[i].clock.origin_ns += (i * 7 % NODES) * 1000 * WP_NS_PER_S;
        /* Up to 2% fast or slow: some milliseconds by the end. */
        nodes[i].clock.ns_per_tick_q32 += base.ns_per_tick_q32 / 100 * ((i + 2) % 5 - 2);
        for (int k = 0, pair[2]; k < i; k++) {
            require(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
            nodes[i].sockets[k] = pair[0];
            nodes[k].sockets[i] = pair[1];
        }
    }
    pthread_t threads[NODES];
    for (int i = 0; i < NODES; i++)
        require(pthread_create(&threads[i], NULL, run_node, &nodes[i]) == 0);
    for (int i = 0; i < NODES; i++)
        pthread_join(threads[i], NULL);

    int64_t origin_ns = nodes[0].sync.clock.first.node_ns;
    for (int i = 0; i < NODES; i++) {
        const wp_trace_clock *clock = &nodes[i].sync.clock;
        int64_t middle_ns = (clock->first.node_ns + clock->last.node_ns) / 2;
        int64_t true_ns = at_ticks(&nodes[0].clock, ticks_at(&nodes[i].clock, middle_ns));
        assert_near(wp_trace_time_ns(clock, wp_trace_drift(clock), middle_ns), true_ns - origin_ns,
                    1.1 * (double)clock->uncertainty_ns + 10);
        assert_true(clock->uncertainty_ns < WP_NS_PER_S);
        assert_in_range(__builtin_popcount(nodes[i].partners), 1, 4);
    }
}

TEST(ranks_of_a_node_agree_after_a_week)
{
    wp_clock leader = {1000000, 5000, 1700000000}, rank = {3000000, 901234, 1700017000};
    wp_clock_map map = wp_clock_map_between(&rank, &leader);
    uint64_t ticks = UINT64_C(2500000000) * 7 * 86400;
    assert_true(at_ticks(&rank, ticks) - at_ticks(&leader, ticks) > WP_NS_PER_S);
    assert_near(wp_clock_map_apply(&map, at_ticks(&rank, ticks)), at_ticks(&leader, ticks), 3);
}

TEST(corrected_time_never_goes_back)
{
    uint64_t seed = 1;
    for (int round = 0; round < 2000; round++) {
        wp_trace_clock clock = {.first = {1000, 1000}};
        clock.last.node_ns = random_below(&seed, 5000);
        clock.last.trace_ns = random_below(&seed, 5000);
        double drift = wp_trace_drift(&clock);
        int64_t node_ns = random_below(&seed, INT64_C(1) << random_below(&seed, 59));
        for (int step = 0; step < 50; step++, node_ns++)
            assert_true(wp_trace_time_ns(&clock, drift, node_ns) <=
                        wp_trace_time_ns(&clock, drift, node_ns + 1));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(offsets_and_drifts_are_corrected_within_the_stated_uncertainty),
        cmocka_unit_test(ranks_of_a_node_agree_after_a_week),
        cmocka_unit_test(corrected_time_never_goes_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
