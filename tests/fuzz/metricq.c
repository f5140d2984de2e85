/* The input is a line with a metric's metadata or a broker's address, and then a chunk. */
#include "fuzz.h"

#include "metricq/address.h"
#include "metricq/metric.h"

static void drain(json_t *metadata, int64_t average, const uint8_t *chunk, size_t size)
{
    const wp_sync_settings settings = {3, 1000000, 500000, 2000000};
    wp_metricq_metric metric;
    PROMISE(wp_metricq_metric_open(&metric, "power", metadata, average));
    PROMISE(wp_grid_open(metric.grids, &settings, &(wp_pattern_edges){&(int64_t){1000}, 1}));
    metric.end_ns = INT64_MAX;
    for (int repeat = 0; repeat < 2; repeat++)
        PROMISE(wp_metricq_metric_add(&metric, chunk, size) || !metric.samples.count);
    wp_metricq_metric_order(&metric);
    for (size_t i = 1; i < metric.samples.count; i++)
        PROMISE(metric.samples.items[i - 1].ticks < metric.samples.items[i].ticks);
    wp_metricq_metric_release(&metric);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *end = memchr(data, '\n', size), *chunk = end ? end + 1 : data;
    char *line = strndup((const char *)data, (size_t)((end ? end : data) - data));
    wp_address management = {0}, address;
    wp_address_parse(&management, line, &(wp_error){""});
    wp_address_of_data(&address, &management, line, &(wp_error){""});
    json_t *metadata = json_loads(line, JSON_DECODE_ANY, NULL);
    drain(metadata, (int64_t)(size % 3), chunk, size - (size_t)(chunk - data));
    json_decref(metadata);
    free(line);
    return 0;
}
