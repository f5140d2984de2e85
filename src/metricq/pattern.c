#include "metricq/pattern.h"

#include "base/clock.h"

#include <stdlib.h>

void wp_pattern_bits(int exponent, bool *bits)
{
    static const int taps[WP_MOST_EXPONENT + 1][4] = {
        [3] = {3, 1}, {4, 1},  {5, 2},  {6, 1},        {7, 1},        {8, 6, 5, 1},
        {9, 4},       {10, 3}, {11, 2}, {12, 7, 4, 3}, {13, 4, 3, 1}, {14, 12, 11, 1}};
    for (int i = 0; i < (1 << exponent) - 1; i++) {
        bits[i] = false;
        for (const int *tap = taps[exponent]; tap < taps[exponent] + 4 && *tap; tap++)
            bits[i] ^= i >= *tap ? bits[i - *tap] : i - *tap == -exponent;
    }
}

static void burn_until(int64_t end_ns)
{
    static volatile double sink;
    double lanes[16] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, sink};
    while (wp_monotonic_ns() < end_ns)
        for (int round = 0; round < 64; round++)
            for (size_t i = 0; i < WP_COUNT_OF(lanes); i++)
                lanes[i] = lanes[i] * -0.999 + 1.2345;
    for (size_t i = 0; i < WP_COUNT_OF(lanes); i++)
        sink += lanes[i];
}

/* Low load is sleep, which saves more power than an idle loop. It wakes late, so note the edges. */
bool wp_pattern_play(const wp_sync_settings *settings, wp_pattern_edges *edges)
{
    int count = (1 << settings->exponent) - 1;
    bool *bits = calloc((size_t)count + 1, sizeof *bits);
    edges->items = calloc((size_t)count + 2, sizeof *edges->items);
    edges->count = 0;
    if (!bits || !edges->items) {
        free(bits);
        return false;
    }
    wp_pattern_bits(settings->exponent, bits);
    wp_sleep_ns(settings->tolerance_ns);
    int64_t begin_ns = wp_monotonic_ns();
    for (int first = 0, end = 0; first < count; first = end) {
        while (end < count && bits[end] == bits[first])
            end++;
        int64_t due_ns = begin_ns + end * settings->quantum_ns, now_ns = wp_monotonic_ns();
        if (due_ns <= now_ns)
            continue;
        if (bits[first] != edges->count % 2)
            edges->items[edges->count++] = now_ns;
        if (bits[first])
            burn_until(due_ns);
        else
            wp_sleep_ns(due_ns - now_ns);
    }
    if (edges->count % 2)
        edges->items[edges->count++] = wp_monotonic_ns();
    free(bits);
    wp_sleep_ns(settings->tolerance_ns);
    return edges->count > 0;
}
