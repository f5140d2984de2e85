#include "energy/guard.h"

#include "base/clock.h"
#include "energy/deputy.h"

#include <errno.h>
#include <stdlib.h>

#define PATIENCE_NS (2 * WP_NS_PER_S)

struct wp_guard {
    wp_deputy deputy;
    wp_counter counter; /* a copy, since the reading may outlast the original */
    int64_t reading;
    int failure;
    struct wp_guard *next;
};

static void take_reading(void *context)
{
    struct wp_guard *guard = context;
    guard->failure = guard->counter.read(&guard->counter, &guard->reading);
}

void wp_sensors_guard(wp_sensors *sensors, size_t first)
{
    struct wp_guard *guard = NULL;
    for (size_t i = first; i < sensors->counters.count; i++) {
        wp_counter *counter = &sensors->counters.items[i];
        if (counter->period_ns && !guard && (guard = calloc(1, sizeof *guard))) {
            wp_deputy_start(&guard->deputy, take_reading, guard);
            guard->next = sensors->guards;
            sensors->guards = guard;
        }
        if (counter->period_ns)
            counter->guard = guard;
    }
}

int wp_counter_read(const wp_counter *counter, int64_t *reading)
{
    struct wp_guard *guard = counter->guard;
    if (!guard)
        return counter->read(counter, reading);
    if (!wp_deputy_await(&guard->deputy, 0))
        return ETIMEDOUT;
    guard->counter = *counter;
    if (!wp_deputy_ask(&guard->deputy, PATIENCE_NS))
        return ETIMEDOUT;
    *reading = guard->reading;
    return guard->failure;
}

int64_t wp_sensors_guards_cpu_ns(const wp_sensors *sensors)
{
    int64_t cpu_ns = 0;
    for (const struct wp_guard *guard = sensors->guards; guard; guard = guard->next)
        cpu_ns += wp_sampler_cpu_ns(&guard->deputy.thread);
    return cpu_ns;
}

/* False if a reading is still under way, and so may yet use its device. */
static bool end_guards(wp_sensors *sensors)
{
    bool all_idle = true;
    for (struct wp_guard *guard; (guard = sensors->guards);) {
        sensors->guards = guard->next;
        if (wp_deputy_await(&guard->deputy, 0)) {
            wp_sampler_stop(&guard->deputy.thread);
            free(guard);
        } else {
            all_idle = false;
        }
    }
    return all_idle;
}

typedef struct {
    wp_deputy deputy;
    wp_open_device *devices;
    size_t count;
} closing;

static void close_all(void *context)
{
    closing *work = context;
    for (size_t i = work->count; i-- > 0;)
        work->devices[i].close(work->devices[i].device);
    free(work->devices);
}

void wp_sensors_close_devices(wp_sensors *sensors)
{
    bool may_hang = sensors->guards;
    closing *work = end_guards(sensors) ? malloc(sizeof *work) : NULL;
    if (!work)
        return;
    *work = (closing){{close_all, work}, sensors->devices.items, sensors->devices.count};
    if (may_hang && work->count)
        wp_deputy_start(&work->deputy, close_all, work);
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): a thread that hangs keeps it. */
    if (!wp_deputy_ask(&work->deputy, PATIENCE_NS))
        return;
    wp_sampler_stop(&work->deputy.thread);
    free(work);
}
