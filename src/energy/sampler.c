#include "energy/sampler.h"

#include "base/clock.h"
#include "base/process.h"

#include <errno.h>
#include <signal.h>

#define THREAD_NAME "wattpath"

static int64_t interval_at(const wp_sampler *sampler, int64_t elapsed_ns)
{
    if (sampler->interval_ns)
        return sampler->interval_ns;
    return WP_MIN(WP_MAX(elapsed_ns / 50, 10 * WP_NS_PER_MS), 100 * WP_NS_PER_MS);
}

/* False if the sampler was stopped first. */
static bool wait_until(wp_sampler *sampler, int64_t due_ns)
{
    struct timespec due = {due_ns / WP_NS_PER_S, due_ns % WP_NS_PER_S};
    pthread_mutex_lock(&sampler->lock);
    while (!sampler->stopping &&
           pthread_cond_timedwait(&sampler->wake, &sampler->lock, &due) != ETIMEDOUT)
        continue;
    bool stopping = sampler->stopping;
    pthread_mutex_unlock(&sampler->lock);
    return !stopping;
}

static void *run(void *argument)
{
    wp_sampler *sampler = argument;
    pthread_setname_np(pthread_self(), THREAD_NAME);
    int64_t start_ns = wp_monotonic_ns();
    for (int64_t due_ns = start_ns, looked_ns = start_ns;;) {
        int64_t now_ns = wp_monotonic_ns();
        int64_t interval_ns = interval_at(sampler, now_ns - start_ns);
        /* Samples that were missed are skipped, not made up in a burst. */
        due_ns += ((now_ns - due_ns) / interval_ns + 1) * interval_ns;
        if (!wait_until(sampler, due_ns))
            return NULL;
        sampler->sample(sampler->context);
        if (due_ns - looked_ns < WP_NS_PER_S)
            continue;
        looked_ns = due_ns;
        /* A program whose main thread has called pthread_exit ends only with its last thread. */
        if (wp_process_has_only(THREAD_NAME))
            return NULL;
    }
}

static void release(wp_sampler *sampler)
{
    pthread_cond_destroy(&sampler->wake);
    pthread_mutex_destroy(&sampler->lock);
}

bool wp_sampler_start(wp_sampler *sampler, int64_t interval_ns, void (*sample)(void *),
                      void *context)
{
    *sampler = (wp_sampler){.sample = sample, .context = context, .interval_ns = interval_ns};
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&sampler->wake, &monotonic);
    pthread_condattr_destroy(&monotonic);
    pthread_mutex_init(&sampler->lock, NULL);
    sample(context);

    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    sampler->running = pthread_create(&sampler->thread, NULL, run, sampler) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (!sampler->running)
        release(sampler);
    return sampler->running;
}

void wp_sampler_stop(wp_sampler *sampler)
{
    if (!sampler->running)
        return;
    pthread_mutex_lock(&sampler->lock);
    sampler->stopping = true;
    pthread_cond_signal(&sampler->wake);
    pthread_mutex_unlock(&sampler->lock);
    pthread_join(sampler->thread, NULL);
    sampler->running = false;
    release(sampler);
    sampler->last = true;
    sampler->sample(sampler->context);
}
