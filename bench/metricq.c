/* Usage: scripts/metricq-stand --rate 1 build/bench/metricq [MINUTES]. docs/performance.md has the
 * method. */
#include "base/clock.h"
#include "metricq/sink.h"
#include "source.h"

#include <err.h>
#include <sys/resource.h>

enum { RATE_HZ = 151000, CHUNK = RATE_HZ / 10 };

#define EPOCH_NS (1700000000 * WP_NS_PER_S)

static const wp_sync_settings usual = {11, WP_NS_PER_MS, 5 * WP_NS_PER_US, 2 * WP_NS_PER_S};
static bool bits[2048];

static wp_pattern_edges pattern_at(int64_t begin_ns)
{
    wp_pattern_edges edges = {0};
    for (int i = 0; i < 2048; i++)
        if (bits[i] != edges.count % 2)
            *WP_ARRAY_ADD(edges) = begin_ns + i * usual.quantum_ns;
    return edges;
}

/* The patterns begin 2 s after the start and 5 s before the end. */
static void publish(source *out, int64_t run_ns)
{
    static int64_t times_ns[CHUNK];
    static double watts[CHUNK];
    for (int64_t first = 0; first < run_ns / WP_NS_PER_S * RATE_HZ; first += CHUNK) {
        for (int64_t i = 0; i < CHUNK; i++) {
            int64_t since_ns = (first + i) * WP_NS_PER_S / RATE_HZ;
            int64_t bit =
                (since_ns - (since_ns < run_ns / 2 ? 2 * WP_NS_PER_S : run_ns - 5 * WP_NS_PER_S)) /
                usual.quantum_ns;
            times_ns[i] = EPOCH_NS + since_ns;
            watts[i] = 100 + 20 * drand48() + (bit >= 0 && bit < 2048 && bits[bit] ? 50 : 0);
        }
        source_send(out, times_ns, watts, CHUNK);
    }
    /* Its answer comes once the broker has taken them all. */
    amqp_basic_qos(out->link.state, WP_CHANNEL, 0, 1, false);
}

int main(int count, char **words)
{
    const char *url = getenv("SCOREP_METRIC_METRICQ_PLUGIN_SERVER");
    int64_t run_ns = (count > 1 ? strtol(words[1], NULL, 10) : 10) * 60 * WP_NS_PER_S;
    wp_sink sink = {{.token = "sink-bench", .patience_ns = 60 * WP_NS_PER_S}};
    wp_error error = {"run this under scripts/metricq-stand"};
    source out;
    size_t matches;
    if (!url || !wp_address_parse(&sink.manager.address, url, &error))
        errx(1, "%s", error.text);
    source_open(&out, url, "source-bench", "bench.power", RATE_HZ, CHUNK);
    if (!wp_sink_find(&sink, "bench.power", &matches, &error) ||
        !wp_sink_subscribe(&sink, 3600 * WP_NS_PER_S, &error))
        errx(1, "%s", error.text);
    wp_pattern_bits(usual.exponent, bits);
    publish(&out, run_ns);

    wp_metricq_metric *metric = sink.metrics.items;
    wp_pattern_edges patterns[] = {pattern_at(EPOCH_NS + 2 * WP_NS_PER_S),
                                   pattern_at(EPOCH_NS + run_ns - 5 * WP_NS_PER_S)};
    metric->end_ns = INT64_MAX;
    for (int k = 0; k < 2; k++)
        wp_grid_open(&metric->grids[k], &usual, &patterns[k]);
    int64_t begin_ns = wp_monotonic_ns();
    if (!wp_sink_drain(&sink, &error))
        errx(1, "%s", error.text);
    double samples = (double)metric->samples.count,
           seconds = wp_seconds((double)(wp_monotonic_ns() - begin_ns));
    printf("drained %.0f samples in %.2f s: %.1f million a second\n", samples, seconds,
           samples / seconds / 1e6);
    for (int k = 0; k < 2; k++) {
        begin_ns = wp_monotonic_ns();
        wp_match match = wp_correlate(&metric->grids[k], &usual, &patterns[k], NULL);
        printf("correlated in %.3f s, with confidence %.1f\n",
               wp_seconds((double)(wp_monotonic_ns() - begin_ns)), match.confidence);
        free(patterns[k].items);
    }
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    double handed_mib = samples * sizeof(wp_metric_sample) / (1 << 20);
    printf("peak memory: the samples' %.0f MiB, and %.0f MiB more\n", handed_mib,
           (double)usage.ru_maxrss / 1024 - handed_mib);
    wp_sink_release(&sink);
}
