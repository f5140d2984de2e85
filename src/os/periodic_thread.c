#include "os/periodic_thread.h"

#include "os/futex.h"
#include "os/process.h"

#define THREAD_NAME "wattpath"

static int64_t interval_at(const wp_periodic_thread *sampler, int64_t elapsed_ns)
{
    if (sampler->interval_ns)
        return sampler->interval_ns;
    return WP_MIN(WP_MAX(elapsed_ns / 50, 10 * WP_NS_PER_MS), 100 * WP_NS_PER_MS);
}

static void sample_until_stopped(wp_periodic_thread *sampler)
{
    int64_t start_ns = wp_monotonic_ns();
    for (int64_t due_ns = start_ns, looked_ns = start_ns;;) {
        int64_t now_ns = wp_monotonic_ns();
        int64_t interval_ns = interval_at(sampler, now_ns - start_ns);
        /* Samples that were missed are skipped, not made up in a burst. */
        if (now_ns >= due_ns)
            due_ns += ((now_ns - due_ns) / interval_ns + 1) * interval_ns;
        wp_futex_await(sampler->wake_word, sampler->heard, due_ns);
        sampler->heard = atomic_load(sampler->wake_word);
        if (atomic_load(&sampler->stopping))
            return;
        sampler->sample(sampler->context);
        if (due_ns - looked_ns <
            WP_MIN(WP_MAX((due_ns - start_ns) / 8, WP_NS_PER_S), 5 * WP_NS_PER_S))
            continue;
        looked_ns = due_ns;
        /* A program whose main thread has called pthread_exit ends only with its last thread. */
        if (wp_process_has_only(THREAD_NAME))
            return;
    }
}

static void *run(void *argument)
{
    wp_periodic_thread *sampler = argument;
    pthread_setname_np(pthread_self(), THREAD_NAME);
    sample_until_stopped(sampler);
    atomic_store(&sampler->cpu_ns, wp_thread_cpu_ns());
    return NULL;
}

bool wp_periodic_start_wakeable(wp_periodic_thread *sampler, int64_t interval_ns,
                                void (*sample)(void *), void *context, _Atomic uint32_t *wake_word)
{
    *sampler = (wp_periodic_thread){sample, context, interval_ns, .wake_word = wake_word};
    sampler->heard = atomic_load(wake_word);
    sample(context);
    sampler->running = wp_start_quiet_thread(&sampler->thread, run, sampler);
    return sampler->running;
}

bool wp_periodic_start(wp_periodic_thread *sampler, int64_t interval_ns, void (*sample)(void *),
                       void *context)
{
    return wp_periodic_start_wakeable(sampler, interval_ns, sample, context,
                                      &sampler->own_wake_word);
}

int64_t wp_periodic_cpu_ns(const wp_periodic_thread *sampler)
{
    clockid_t clock;
    struct timespec used;
    if (sampler->running && pthread_getcpuclockid(sampler->thread, &clock) == 0 &&
        clock_gettime(clock, &used) == 0)
        return used.tv_sec * WP_NS_PER_S + used.tv_nsec;
    return atomic_load(&sampler->cpu_ns);
}

void wp_periodic_retire(wp_periodic_thread *sampler)
{
    atomic_store(&sampler->stopping, true);
}

void wp_periodic_stop(wp_periodic_thread *sampler)
{
    if (!sampler->running)
        return;
    atomic_store(&sampler->stopping, true);
    wp_futex_raise(sampler->wake_word);
    pthread_join(sampler->thread, NULL);
    sampler->running = false;
    sampler->last = true;
    sampler->sample(sampler->context);
}
