#include "os/periodic_thread.h"

#include "base/own_io.h"
#include "os/futex.h"
#include "os/process.h"
#include "os/usage.h"

static int64_t interval_at(const wp_periodic_thread *periodic, int64_t elapsed_ns)
{
    if (periodic->interval_ns)
        return periodic->interval_ns;
    return WP_MIN(WP_MAX(elapsed_ns / 50, 10 * WP_NS_PER_MS), 100 * WP_NS_PER_MS);
}

static void tick_until_stopped(wp_periodic_thread *periodic)
{
    int64_t start_ns = wp_monotonic_ns();
    for (int64_t due_ns = start_ns, looked_ns = start_ns;;) {
        int64_t now_ns = wp_monotonic_ns();
        int64_t interval_ns = interval_at(periodic, now_ns - start_ns);
        /* Ticks that were missed are skipped, not made up in a burst. */
        if (now_ns >= due_ns)
            due_ns += ((now_ns - due_ns) / interval_ns + 1) * interval_ns;
        wp_futex_await(periodic->wake_word, periodic->wake_seen, due_ns);
        periodic->wake_seen = atomic_load(periodic->wake_word);
        if (atomic_load(&periodic->stopping))
            return;
        periodic->tick(periodic->context);
        if (due_ns - looked_ns <
            WP_MIN(WP_MAX((due_ns - start_ns) / 8, WP_NS_PER_S), 5 * WP_NS_PER_S))
            continue;
        looked_ns = due_ns;
        /* A program whose main thread has called pthread_exit ends only with its last thread. */
        if (wp_process_has_only(WP_THREAD_NAME))
            return;
    }
}

static void *run(void *argument)
{
    wp_periodic_thread *periodic = argument;
    pthread_setname_np(pthread_self(), WP_THREAD_NAME);
    tick_until_stopped(periodic);
    if (!atomic_load(&periodic->stopping))
        wp_own_thread_retire();
    atomic_store(&periodic->cpu_ns, wp_thread_cpu_ns());
    return NULL;
}

bool wp_periodic_start_wakeable(wp_periodic_thread *periodic, int64_t interval_ns,
                                void (*tick)(void *), void *context, _Atomic uint32_t *wake_word)
{
    *periodic = (wp_periodic_thread){tick, context, interval_ns, .wake_word = wake_word};
    periodic->wake_seen = atomic_load(wake_word);
    tick(context);
    periodic->running = wp_start_quiet_thread(&periodic->thread, run, periodic);
    return periodic->running;
}

bool wp_periodic_start(wp_periodic_thread *periodic, int64_t interval_ns, void (*tick)(void *),
                       void *context)
{
    return wp_periodic_start_wakeable(periodic, interval_ns, tick, context,
                                      &periodic->own_wake_word);
}

int64_t wp_periodic_cpu_ns(const wp_periodic_thread *periodic)
{
    clockid_t clock;
    bool runs = periodic->running && pthread_getcpuclockid(periodic->thread, &clock) == 0;
    int64_t cpu_ns = runs ? wp_read_clock_ns(clock) : -1;
    return cpu_ns >= 0 ? cpu_ns : atomic_load(&periodic->cpu_ns);
}

void wp_periodic_stop(wp_periodic_thread *periodic)
{
    if (!periodic->running)
        return;
    atomic_store(&periodic->stopping, true);
    wp_futex_raise(periodic->wake_word);
    pthread_join(periodic->thread, NULL);
    periodic->running = false;
    periodic->last = true;
    periodic->tick(periodic->context);
}
