#include "compat/dynamic_filtering/state.h"

#include "base/scoped.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

pthread_mutex_t wp_filtering_lock = PTHREAD_MUTEX_INITIALIZER;
WP_THREAD_LOCAL wp_watched_thread *wp_filtering_thread;

static struct {
    wp_map regions;
    pthread_key_t exit_key;
    void (*on_exit)(wp_watched_thread *thread);
    wp_watched_thread *idle;
} state;

/* In a thread's map, for a region of another paradigm. */
static wp_region_timing unwatched;

static void lock(void)
{
    pthread_mutex_lock(&wp_filtering_lock);
}

static void unlock(void)
{
    pthread_mutex_unlock(&wp_filtering_lock);
}

static void end_thread(void *argument)
{
    wp_watched_thread *thread = argument;
    state.on_exit(thread);
    thread->open.count = 0;
    wp_filtering_thread = NULL;
    lock();
    thread->next_idle = state.idle;
    state.idle = thread;
    unlock();
}

bool wp_filtering_state_open(void (*on_exit)(wp_watched_thread *thread))
{
    state.on_exit = on_exit;
    return pthread_key_create(&state.exit_key, end_thread) == 0 &&
           pthread_atfork(lock, unlock, unlock) == 0;
}

wp_watched_thread *wp_filtering_adopt_thread(void)
{
    int saved_errno = errno;
    lock();
    wp_watched_thread *thread = state.idle;
    if (thread)
        state.idle = thread->next_idle;
    unlock();
    if (thread || (thread = calloc(1, sizeof *thread)))
        pthread_setspecific(state.exit_key, thread);
    errno = saved_errno;
    return wp_filtering_thread = thread;
}

void wp_watch_region(uint32_t handle, const char *name, const char *symbol)
{
    wp_watched_region *region = aligned_alloc(WP_CACHE_LINE, sizeof *region);
    if (!region)
        return;
    *region = (wp_watched_region){handle, strdup(name), strdup(symbol)};
    lock();
    bool listed = region->name && region->symbol && wp_map_put(&state.regions, handle, region);
    unlock();
    if (listed)
        return;
    free(region->name);
    free(region->symbol);
    free(region);
}

static WP_COLD wp_region_timing *add_timing(wp_watched_thread *thread, uint32_t handle)
{
    WP_KEEP_ERRNO;
    lock();
    wp_watched_region *region = wp_map_get(&state.regions, handle);
    wp_region_timing *timing = region ? aligned_alloc(WP_CACHE_LINE, sizeof *timing) : NULL;
    if (timing) {
        *timing = (wp_region_timing){.region = region, .next = region->timings};
        region->timings = timing;
    }
    unlock();
    wp_map_put(&thread->timings, handle, timing ? timing : &unwatched);
    return timing;
}

wp_region_timing *wp_timing_of(wp_watched_thread *thread, uint32_t handle)
{
    wp_region_timing *timing = wp_map_get(&thread->timings, handle);
    if (WP_UNLIKELY(!timing))
        return add_timing(thread, handle);
    return timing == &unwatched ? NULL : timing;
}

static int by_handle(const void *a, const void *b)
{
    uint32_t left = ((const wp_region_total *)a)->region->handle;
    uint32_t right = ((const wp_region_total *)b)->region->handle;
    return (left > right) - (left < right);
}

wp_region_total *wp_region_totals(size_t *count)
{
    lock();
    wp_region_total *totals = calloc(state.regions.count + 1, sizeof *totals);
    size_t cursor = 0;
    *count = 0;
    for (wp_watched_region *region; totals && (region = wp_map_next(&state.regions, &cursor));) {
        wp_region_total total = {region, WP_PEEK(region->evidence.calls),
                                 WP_PEEK(region->evidence.time)};
        for (const wp_region_timing *timing = region->timings; timing; timing = timing->next) {
            total.calls += WP_PEEK(timing->batch.calls);
            total.ticks += WP_PEEK(timing->batch.time);
        }
        if (total.calls)
            totals[(*count)++] = total;
    }
    unlock();
    if (totals)
        qsort(totals, *count, sizeof *totals, by_handle);
    return totals;
}
