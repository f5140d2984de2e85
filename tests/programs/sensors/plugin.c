/* A metric plugin whose kind the variables SCOPE and DELIVERY choose. It logs its calls to a file.
 */
#include "../../../src/metrics/abi.h"
#include "stand_in.h"

#include <math.h>
#include <stdio.h>

static wp_host_clock *host_clock;
static uint64_t begin_ticks, taken_ticks[3];

static void note(const char *call)
{
    FILE *file = fopen("calls", "a");
    if (file) {
        fprintf(file, "%s\n", call);
        fclose(file);
    }
}

static void destroy_statics(void)
{
    note("destructor");
}

static int32_t initialize(void)
{
    note("initialize");
    seconds();
    if (is_case("statics"))
        atexit(destroy_statics);
    return is_case("broken");
}

static void finalize(void)
{
    note("finalize");
}

static const wp_metric_properties offers[] = {
    {"power", NULL, WP_ABSOLUTE_POINT, WP_VALUE_DOUBLE, WP_BASE_DECIMAL, 0, "W"},
    {"energy", NULL, WP_ACCUMULATED_START, WP_VALUE_UINT64, WP_BASE_DECIMAL, -3, "J"},
    {"<cold>", NULL, WP_ABSOLUTE_LAST, WP_VALUE_INT64, WP_BASE_BINARY, 1, NULL}};

static wp_metric_properties *get_event_info(char *token)
{
    wp_metric_properties *list = calloc(4, sizeof *list), *end = list;
    for (int i = 0; list && i < 3; i++)
        if (strcmp(token, "*") == 0 || strcmp(token, offers[i].name) == 0) {
            *end = offers[i];
            end++->name = strdup(offers[i].name);
        }
    return list;
}

static int32_t add_counter(char *name)
{
    note("add_counter");
    int32_t id = 2;
    while (id >= 0 && strcmp(name, offers[id].name) != 0)
        id--;
    return id;
}

static void set_clock(wp_host_clock *clock)
{
    host_clock = clock;
}

static void synchronize(bool is_responsible, wp_metric_sync point)
{
    static const char *const names[] = {"begin", "begin_mpp", "end"};
    if (is_responsible)
        note(names[point]);
    if (point != WP_SYNC_END)
        begin_ticks = taken_ticks[0] = taken_ticks[1] = taken_ticks[2] = host_clock();
}

/* 80 W. With a gap, the second half second has no power. wattpath's ticks are nanoseconds. */
static uint64_t value_at(int32_t id, uint64_t ticks)
{
    double since_s = 1e-9 * (double)(ticks - begin_ticks);
    wp_metric_sample power = {.real = is_case("gap") && since_s > 0.5 && since_s < 1 ? NAN : 80};
    if (is_case("reset") && since_s > 0.5)
        since_s -= 0.5;
    if (is_case("frozen") && since_s > 0.3)
        since_s = since_s < 1 ? 0.3 : since_s - 0.7;
    return id == 0 ? power.bits : id == 1 ? (uint64_t)(5000 + 80e3 * since_s) : (uint64_t)-3;
}

static uint64_t get_current_value(int32_t id)
{
    return value_at(id, host_clock());
}

static bool get_optional_value(int32_t id, uint64_t *value)
{
    *value = get_current_value(id);
    return true;
}

/* As plugins in C++ do, it reallocates the host's pointer. */
static uint64_t get_all_values(int32_t id, wp_metric_sample **samples)
{
    const uint64_t step = 1000000, count = (host_clock() - taken_ticks[id]) / step;
    *samples = realloc(*samples, (count + 1) * sizeof **samples);
    for (uint64_t i = 0; *samples && i < count; i++, taken_ticks[id] += step)
        (*samples)[i] = (wp_metric_sample){taken_ticks[id], {value_at(id, taken_ticks[id])}};
    return count;
}

static unsigned chosen(const char *variable, unsigned usual)
{
    const char *text = getenv(variable);
    return text ? (unsigned)strtoul(text, NULL, 10) : usual;
}

WP_METRIC_PLUGIN_ENTRY(probe)
{
    return (wp_metric_plugin){1,
                              chosen("SCOPE", WP_PER_HOST),
                              chosen("DELIVERY", WP_ASYNC),
                              0,
                              initialize,
                              finalize,
                              get_event_info,
                              add_counter,
                              get_current_value,
                              get_optional_value,
                              set_clock,
                              get_all_values,
                              synchronize};
}
