/* The parts of the MetricQ plugin that need no broker. */
#include "base/clock.h"
#include "generated/chunk.pb-c.h"
#include "metricq/address.h"
#include "metricq/metric.h"
#include "unit.h"

#define EPOCH_NS (1700000000 * WP_NS_PER_S)

static const wp_sync_settings usual = {11, WP_NS_PER_MS, 5 * WP_NS_PER_US, 2 * WP_NS_PER_S};
static bool bits[1 << WP_MOST_EXPONENT];

TEST(urls_as_metricq_reads_them)
{
    const struct {
        const char *url, *user, *password, *host, *vhost;
        int port;
    } cases[] = {{"amqp://host", "guest", "guest", "host", "/", 5672},
                 {"AMQPS://u:p%40%2f@host/", "u", "p@/", "host", "/", 5671},
                 {"amqp://u:p@host:7//data?heartbeat=1", "u", "p", "host", "/data", 7},
                 {"amqp://[::1]:9/data", "guest", "guest", "::1", "data", 9}};
    wp_address address, data;
    wp_error error;
    for (size_t i = 0; i < WP_COUNT_OF(cases); i++) {
        require(wp_address_parse(&address, cases[i].url, &error));
        assert_string_equal(address.user, cases[i].user);
        assert_string_equal(address.password, cases[i].password);
        assert_string_equal(address.host, cases[i].host);
        assert_string_equal(address.vhost, cases[i].vhost);
        assert_int_equal(address.port, cases[i].port);
    }
    const char *given[][2] = {{"vhost:/", "/"},
                              {"vhost:/data", "data"},
                              {"vhost:data", "data"},
                              {"amqp://x:y@far/v", "v"}};
    for (size_t i = 0; i < WP_COUNT_OF(given); i++) {
        require(wp_address_of_data(&data, &address, given[i][0], &error));
        assert_string_equal(data.vhost, given[i][1]);
        assert_string_equal(data.password, "guest");
    }
}

TEST(no_url_lets_its_password_out)
{
    const char *pieces[] = {"secret", "/", ":", "@", "?", "#", "%", "[", "]", "7", "%2f"};
    for (uint64_t round = 0, seed = 1; round < 50000; round++) {
        char url[256] = "amqp://user:", *end = url + strlen(url);
        for (uint64_t i = round % 7; i > 0; i--)
            end = stpcpy(end, pieces[random_below(&seed, WP_COUNT_OF(pieces))]);
        stpcpy(end, round % 2 ? "@host/" : "@host");
        wp_address address = {0};
        wp_error error = {""};
        wp_address_parse(&address, url, &error);
        assert_false(strstr(error.text, "secret") || strstr(address.host, "secret") ||
                     strstr(address.vhost, "secret"));
    }
}

TEST(each_sequence_has_its_full_period)
{
    wp_pattern_bits(4, bits);
    for (int i = 0; i < 15; i++)
        assert_int_equal(bits[i], "111101011001000"[i] - '0');
    for (int exponent = WP_LEAST_EXPONENT; exponent <= WP_MOST_EXPONENT; exponent++) {
        static bool seen[1 << WP_MOST_EXPONENT];
        int period = (1 << exponent) - 1;
        memset(seen, 0, sizeof seen);
        wp_pattern_bits(exponent, bits);
        for (int i = 0, word = 0; i < period + exponent - 1; i++) {
            word = (2 * word + bits[i % period]) & period;
            require(i < exponent - 1 || !seen[word]);
            seen[word] |= i >= exponent - 1;
        }
    }
}

static wp_metricq_metric open_metric(const char *metadata, int64_t average)
{
    json_t *parsed = json_loads(metadata, JSON_DECODE_ANY, NULL);
    wp_metricq_metric metric;
    require(wp_metricq_metric_open(&metric, "power", parsed, average));
    json_decref(parsed);
    metric.end_ns = INT64_MAX;
    return metric;
}

static bool feed(wp_metricq_metric *metric, int64_t *steps, size_t step_count, double *values,
                 size_t count)
{
    WpChunk chunk = WP_CHUNK__INIT;
    chunk.step_ns = steps;
    chunk.n_step_ns = step_count;
    chunk.value = values;
    chunk.n_value = count;
    uint8_t *bytes = malloc(wp_chunk__get_packed_size(&chunk) + 1);
    bool taken = wp_metricq_metric_add(metric, bytes, wp_chunk__pack(&chunk, bytes));
    free(bytes);
    return taken;
}

TEST(chunks_are_decoded_or_refused_whole)
{
    uint8_t bytes[] = "\x0a\x0b\x80\x80\xa8\xb1\xe3\x9f\xe7\xcb\x17\xe8\x07\x12\x10"
                      "\0\0\0\0\0\0\xf8\x3f\0\0\0\0\0\0\0\x40";
    wp_metricq_metric metric = open_metric("{\"rate\": 1e6}", 0);
    require(wp_metricq_metric_add(&metric, bytes, sizeof bytes - 1) && metric.samples.count == 2);
    assert_true(metric.samples.items[1].ticks == EPOCH_NS + 1000 &&
                metric.samples.items[1].real == 2);
    assert_false(feed(&metric, (int64_t[]){5, 5}, 2, (double[]){1}, 1));
    assert_false(feed(&metric, (int64_t[]){5, INT64_MAX}, 2, (double[]){1, 2}, 2));
    assert_int_equal(metric.samples.count, 2);

    wp_pattern_edges edges = {(int64_t[]){EPOCH_NS, EPOCH_NS + 1000}, 2};
    require(wp_grid_open(&metric.grids[0], &usual, &edges));
    int taken = 0;
    for (uint64_t round = 0, seed = 3; round < 100000; round++) {
        uint8_t damaged[sizeof bytes];
        memcpy(damaged, bytes, sizeof bytes);
        for (uint64_t i = 0; i <= round % 4; i++)
            damaged[random_below(&seed, sizeof bytes)] = (uint8_t)random_word(&seed);
        taken += wp_metricq_metric_add(&metric, damaged, sizeof bytes - 1 - round % 16 / 15);
    }
    assert_in_range(taken, 1000, 99000);
    wp_metricq_metric_release(&metric);
}

TEST(samples_are_sorted_and_come_once)
{
    wp_metricq_metric metric = open_metric("null", 4);
    require(feed(&metric, (int64_t[]){30, 10}, 2, (double[]){3, 4}, 2) &&
            feed(&metric, (int64_t[]){10, 10, 10}, 3, (double[]){1, 2, 3}, 3));
    wp_metricq_metric_order(&metric);
    require(metric.samples.count == 4);
    for (size_t i = 0; i < 4; i++)
        assert_true(metric.samples.items[i].ticks == 10 * (i + 1) &&
                    metric.samples.items[i].real == (double)i + 1);
    wp_metricq_metric_release(&metric);
}

TEST(a_failed_reading_does_not_spoil_its_average)
{
    wp_metricq_metric metric = open_metric("{\"rate\": 1000, \"unit\": 7, \"scope\": \"odd\"}", 3);
    require(feed(&metric, (int64_t[]){1, 1, 1, 1, 1, 1, 1}, 7,
                 (double[]){1, NAN, 5, NAN, NAN, NAN, 9}, 7));
    require(metric.samples.count == 2);
    assert_true(metric.samples.items[0].ticks == 3 && metric.samples.items[0].real == 3);
    assert_true(isnan(metric.samples.items[1].real) && !*metric.unit &&
                metric.mode == WP_ABSOLUTE_POINT);
    wp_metricq_metric_release(&metric);
}

typedef struct {
    double offset_s, drift, swing_w, noise_w;
    bool has_faults; /* failed readings, and a gap of 0.3 s */
} meter;

/* What a meter of 151 kSa/s shows around a pattern at `begin_ns`, matched. */
static wp_match observe(meter shown, int64_t begin_ns, uint64_t *seed)
{
    enum { CHUNK = 15100 };
    static int64_t steps[CHUNK];
    static double values[CHUNK];
    wp_pattern_edges edges = {0};
    for (int i = 0; i < 2048; i++)
        if (bits[i] != edges.count % 2)
            *WP_ARRAY_ADD(edges) = begin_ns + i * usual.quantum_ns;
    wp_metricq_metric metric = open_metric("{\"rate\": 151000}", 0);
    metric.end_ns = 0;
    require(wp_grid_open(&metric.grids[0], &usual, &edges));
    for (int chunk = -42; chunk < 63; chunk++) {
        for (int64_t i = 0, before_ns = 0; i < CHUNK; i++) {
            double since_s = (double)(chunk * CHUNK + i) / 151000;
            int64_t true_ns = begin_ns + llround(since_s * 1e9),
                    bit = (int64_t)floor(since_s * 1000);
            int64_t shown_ns = true_ns + llround(shown.offset_s * 1e9 +
                                                 shown.drift * (double)(true_ns - EPOCH_NS));
            steps[i] = shown_ns - before_ns;
            before_ns = shown_ns;
            values[i] = 300 + shown.noise_w * ((double)random_below(seed, 3464) / 1000 - 1.732);
            values[i] += bit >= 0 && bit < 2047 && bits[bit] ? shown.swing_w : 0;
            values[i] = shown.has_faults && i % 1000 == 7 ? NAN : values[i];
        }
        require((shown.has_faults && chunk >= 9 && chunk < 12) ||
                feed(&metric, steps, CHUNK, values, CHUNK));
    }
    wp_match match = wp_correlate(&metric.grids[0], &usual, &edges, NULL);
    wp_metricq_metric_release(&metric);
    free(edges.items);
    return match;
}

static wp_meter_clock clock_of(meter shown, int64_t apart_ns, uint64_t *seed)
{
    memset(bits, 0, sizeof bits);
    wp_pattern_bits(usual.exponent, bits);
    wp_match matches[] = {observe(shown, EPOCH_NS, seed),
                          observe(shown, EPOCH_NS + apart_ns, seed)};
    return wp_meter_clock_of(matches, usual.quantum_ns);
}

TEST(offset_and_drift_are_found_within_20_microseconds)
{
    const meter meters[] = {{1.9, 1e-4, 10, 10},
                            {-1.9, -1e-4, 10, 10},
                            {-1.9, 1e-4, 10, 10, true},
                            {0.0123456, 0, -10, 10},
                            {1.2345678, -1e-4, 50, 0}};
    uint64_t seed = 4;
    for (const meter *shown = meters; shown < meters + WP_COUNT_OF(meters); shown++) {
        const int64_t apart_ns = 600 * WP_NS_PER_S;
        wp_meter_clock clock = clock_of(*shown, apart_ns, &seed);
        assert_int_equal(clock.matches, 2);
        for (int64_t since_ns = 0; since_ns <= apart_ns; since_ns += apart_ns / 2) {
            int64_t shown_ns = EPOCH_NS + since_ns +
                               llround(shown->offset_s * 1e9 + shown->drift * (double)since_ns);
            int64_t error_ns = wp_meter_clock_read(&clock, shown_ns) - (EPOCH_NS + since_ns);
            print_message("off by %lld ns\n", (long long)error_ns);
            assert_near(error_ns, 0, 20000);
        }
    }
}

TEST(noise_a_flat_signal_and_an_offset_past_the_tolerance_are_not_applied)
{
    const meter meters[] = {{0.5, 0, 0, 10}, {0.5, 0, 0, 0}, {2.5, 0, 10, 1}};
    uint64_t seed = 5;
    for (size_t i = 0; i < WP_COUNT_OF(meters); i++) {
        wp_meter_clock clock = clock_of(meters[i], 60 * WP_NS_PER_S, &seed);
        assert_true(clock.matches == 0 &&
                    wp_meter_clock_read(&clock, EPOCH_NS + 1) == EPOCH_NS + 1);
    }
    wp_match apart[] = {{0, 0, 30}, {10 * WP_NS_PER_S, 1e9, 30}},
             one[] = {{0, 5e8, 2.9}, {7, 1e9, 30}};
    assert_int_equal(wp_meter_clock_of(apart, usual.quantum_ns).matches, 0);
    assert_near(wp_meter_clock_of(one, usual.quantum_ns).offset_ns, 1e9, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(urls_as_metricq_reads_them),
        cmocka_unit_test(no_url_lets_its_password_out),
        cmocka_unit_test(each_sequence_has_its_full_period),
        cmocka_unit_test(chunks_are_decoded_or_refused_whole),
        cmocka_unit_test(samples_are_sorted_and_come_once),
        cmocka_unit_test(a_failed_reading_does_not_spoil_its_average),
        cmocka_unit_test(offset_and_drift_are_found_within_20_microseconds),
        cmocka_unit_test(noise_a_flat_signal_and_an_offset_past_the_tolerance_are_not_applied)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
