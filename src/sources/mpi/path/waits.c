#include "sources/mpi/path/waits.h"

#include "sources/mpi/path/wait_log.h"

#include <stdlib.h>

/* Well above the latency of a message, so that few waits lie near the limit: 8 and 33 us. */
enum { SHORT_LOCAL_BITS = 13, SHORT_REMOTE_BITS = 15 };
/* The first waits of a window show how it was begun, unless they are long. */
enum { WARM_UP_WAITS = 4 };
#define LONG_WAIT_NS (200 * WP_NS_PER_US)

wp_rank_waits wp_waits;

/* What the thread has taken over from others through OpenMP is no gain of its next wait. */
static void note_lead(const wp_thread *thread)
{
    wp_chains own = wp_thread_chains(thread, 0);
    thread->waits->lead.useful_ns = (double)(own.across_ranks.useful_ns - own.within_rank_ns);
}

static WP_COLD wp_thread_waits *open_waits(wp_thread *thread)
{
    if ((thread->waits = calloc(1, sizeof *thread->waits)))
        note_lead(thread);
    else
        wp_miss_chain();
    return thread->waits;
}

WP_INLINE wp_thread_waits *waits_of(wp_thread *thread)
{
    return WP_LIKELY(thread->waits) ? thread->waits : open_waits(thread);
}

/* Returns its stratum. */
WP_INLINE int end_wait(wp_thread_waits *waits, const wp_call *call, int64_t end_ns,
                       int64_t *time_ns)
{
    int64_t in_mpi_ns = wp_thread_waited_ns(call->thread, end_ns);
    int64_t useful_ns = wp_thread_useful_ns(call->thread, end_ns);
    *time_ns = WP_MAX(in_mpi_ns - waits->in_mpi_ns, 0);
    int stratum =
        wp_wait_stratum(*time_ns, wp_mpi.has_remote_peers ? SHORT_REMOTE_BITS : SHORT_LOCAL_BITS,
                        useful_ns - waits->useful_ns, (uintptr_t)call->caller);
    waits->in_mpi_ns = in_mpi_ns;
    waits->useful_ns = useful_ns;
    return stratum;
}

/* Gives the gain that it has guessed. */
WP_INLINE int64_t skip(wp_thread *thread, wp_site *site, int stratum, int64_t time_ns)
{
    wp_wait_sample *sample = &thread->waits->sample;
    wp_chain_gain guess = wp_wait_sample_skip(sample, stratum, time_ns);
    WP_BUMP(thread->estimated_useful_ns, (int64_t)guess.useful_ns);
    WP_BUMP(thread->estimated_outside_openmp_ns, (int64_t)guess.outside_openmp_ns);
    wp_site_divide(site, (int64_t)guess.useful_ns,
                   wp_wait_sample_can_guess(sample, stratum) ? 0 : time_ns);
    return (int64_t)guess.useful_ns;
}

WP_INLINE wp_site *site_of(wp_call *call, int64_t end_ns)
{
    if (!call->site)
        call->site =
            wp_site_for(call->thread, call->caller, (int)call->id, end_ns - call->begin_ns);
    return call->site;
}

void wp_skip_wait(wp_call *call, int64_t end_ns)
{
    WP_LOCKED;
    wp_thread_waits *waits = waits_of(call->thread);
    if (!waits || !call->counts)
        return;
    int64_t time_ns;
    int stratum = end_wait(waits, call, end_ns, &time_ns);
    int64_t gain_ns = skip(call->thread, site_of(call, end_ns), stratum, time_ns);
    if (WP_UNLIKELY(waits->blocked.count))
        wp_blocked_guess(&waits->blocked, call->site, end_ns - call->begin_ns, gain_ns);
    if (wp_mpi.threaded) {
        wp_waits.waited_ns += time_ns;
        wp_waits.covered_ns += WP_MIN(time_ns, WP_MAX(end_ns - wp_waits.last_wait_ns, 0));
        wp_waits.last_wait_ns = WP_MAX(wp_waits.last_wait_ns, end_ns);
    }
}

void wp_waits_note_blocking(wp_call *call, int64_t end_ns)
{
    WP_LOCKED;
    /* The time of a file's reads and writes is the MPI's own. */
    wp_thread_waits *waits =
        wp_calls[call->id].traits & WP_TRAIT_LAYERED ? NULL : waits_of(call->thread);
    if (waits)
        wp_blocked_add(&waits->blocked, site_of(call, end_ns), end_ns - call->begin_ns);
}

void wp_waits_begin_window(int64_t window_ns)
{
    int64_t now_ns = wp_now_ns();
    wp_waits.followed_ns += WP_MAX(wp_waits.end_ns - wp_waits.begin_ns, 0);
    int64_t begin_ns = WP_MAX(now_ns - (wp_job_now_ns() - window_ns), wp_waits.end_ns);
    wp_waits.pause_ns = begin_ns - wp_waits.end_ns;
    wp_waits.begin_ns = WP_MIN(begin_ns, now_ns);
}

void wp_waits_end_window(void)
{
    wp_waits.end_ns = wp_now_ns();
}

void wp_waits_join_window(const wp_call *call)
{
    wp_thread_waits *waits = waits_of(call->thread);
    if (WP_LIKELY(!waits || waits->window_ns == wp_following.window_ns))
        return;
    wp_weigh_window(waits);
    waits->pause_ns = wp_waits.pause_ns;
    waits->begin_ns = waits->end_ns = wp_waits.begin_ns;
    waits->window_ns = wp_following.window_ns;
    waits->waits_in_window = 0;
    if (wp_mpi.threaded)
        note_lead(call->thread);
    call->thread->reference &= ~WP_BEGAN_USEFUL;
    if (wp_job_time_ns(call->begin_clock_ns) >= wp_following.window_ns)
        call->thread->reference |= WP_BEGAN_USEFUL;
    waits->joined_in_mpi_ns =
        wp_thread_waited_ns(call->thread, WP_MAX(call->begin_ns, wp_waits.begin_ns));
}

/* `own_ns` is the thread's chain outside OpenMP so far. */
static void take(wp_thread *thread, const wp_deferred *merged, int64_t own_ns, int64_t now_ns)
{
    wp_thread_take(thread, merged, now_ns);
    wp_thread_waits *waits = thread->waits;
    if (!waits)
        return;
    waits->outside_openmp_gain_ns += merged->chain.outside_openmp_ns - own_ns;
    if (waits->held != merged->step)
        wp_step_hold(merged->step, waits->held);
    waits->held = merged->step;
}

void wp_waits_take_step(wp_thread *thread, int64_t now_ns)
{
    wp_deferred own = wp_thread_deferred(thread, now_ns);
    int64_t own_ns = own.chain.outside_openmp_ns;
    if (wp_deferred_settle(&own))
        take(thread, &own, own_ns, now_ns);
}

typedef struct {
    wp_thread *thread;
    wp_site *site;                        /* NULL unless the wait counts */
    int64_t useful_ns, outside_openmp_ns; /* its chains, had it never waited for another rank */
    int64_t time_ns, followed_ns, end_ns;
    int stratum;
    bool is_early;
} followed_wait;

static void disown(wp_thread *thread, wp_chain_gain gained)
{
    thread->waits->unusable.useful_ns += gained.useful_ns;
    thread->waits->unusable.outside_openmp_ns += gained.outside_openmp_ns;
    WP_BUMP(thread->estimated_useful_ns, -(int64_t)gained.useful_ns);
    WP_BUMP(thread->estimated_outside_openmp_ns, -(int64_t)gained.outside_openmp_ns);
}

static void count_wait(const wp_deferred *known, const void *data)
{
    const followed_wait *wait = data;
    wp_thread_waits *waits = wait->thread->waits;
    wp_waits.behind--;
    wp_waits.known++;
    wp_chain_gain lead = {(double)(known->chain.useful_ns - wait->useful_ns),
                          (double)(known->chain.outside_openmp_ns - wait->outside_openmp_ns)};
    wp_chain_gain gain = {lead.useful_ns - waits->lead.useful_ns,
                          lead.outside_openmp_ns - waits->lead.outside_openmp_ns};
    waits->lead = lead;
    waits->last_gain_ns = -1;
    if (known->marks & WP_CHAIN_DROPPED)
        wp_waits.end_ns = WP_MIN(wp_waits.end_ns, wait->end_ns - wait->followed_ns);
    if (!wait->site) {
        /* In a later window, this comes from how the window began and not from any work. */
        if (wp_following.window_ns)
            disown(wait->thread, gain);
        return;
    }
    bool is_sample = !wait->is_early || wait->followed_ns >= LONG_WAIT_NS;
    if (!is_sample || (known->marks & (WP_CHAIN_PARTIAL | WP_CHAIN_DROPPED))) {
        disown(wait->thread, gain);
        skip(wait->thread, wait->site, wait->stratum, wait->time_ns);
        return;
    }
    waits->end_ns = wait->end_ns;
    wp_site_divide(wait->site, (int64_t)gain.useful_ns, 0);
    waits->last_gain_ns = WP_MAX((int64_t)gain.useful_ns, 0);
    bool is_whole = wait->followed_ns == wait->time_ns;
    if (!is_whole) {
        /* The end of a wait is not like the rest of it. But the window's start fell at random. */
        bool was_gaining = gain.useful_ns > 0 && (known->chain.reference & WP_BEGAN_USEFUL);
        gain.useful_ns = was_gaining ? (double)wait->followed_ns : 0;
    }
    wp_wait_sample_add(&waits->sample, wait->stratum, wait->followed_ns, gain, wait->is_early);
    if (!is_whole)
        skip(wait->thread, wait->site, wait->stratum, wait->time_ns - wait->followed_ns);
}

typedef struct {
    const wp_thread_waits *waits;
    struct wp_blocked_wait *wait;
} after_blocking;

/* Directly after count_wait. */
static void count_blocking(const wp_deferred *known, const void *data)
{
    (void)known;
    const after_blocking *after = data;
    wp_blocked_end(after->wait, after->waits->last_gain_ns);
}

void wp_waits_add(wp_call *call, int64_t end_ns)
{
    wp_thread *thread = call->thread;
    wp_thread_waits *waits = waits_of(thread);
    after_blocking after = {waits};
    if (waits && WP_UNLIKELY(waits->blocked.count) && call->counts)
        after.wait = wp_blocked_begin(&waits->blocked, call, site_of(call, end_ns));
    wp_deferred merged = wp_thread_deferred(thread, end_ns);
    int64_t own_ns = merged.chain.outside_openmp_ns;
    wp_deferred_merge(&merged, &call->awaited);
    take(thread, &merged, own_ns, end_ns);
    if (!waits)
        return;
    followed_wait wait = {
        .thread = thread,
        .useful_ns = wp_thread_within_rank_ns(thread, end_ns),
        .outside_openmp_ns = merged.chain.outside_openmp_ns - waits->outside_openmp_gain_ns,
        .end_ns = end_ns,
        .site = call->counts ? site_of(call, end_ns) : NULL,
    };
    wait.stratum = end_wait(waits, call, end_ns, &wait.time_ns);
    wait.followed_ns = WP_MIN(wait.time_ns, WP_MAX(waits->in_mpi_ns - waits->joined_in_mpi_ns, 0));
    waits->waits_in_window += waits->waits_in_window <= WARM_UP_WAITS;
    wait.is_early = wp_following.window_ns &&
                    (waits->waits_in_window <= WARM_UP_WAITS || wait.followed_ns < wait.time_ns);
    wp_waits.behind++;
    WP_WHEN_KNOWN(&merged, count_wait, &wait);
    if (WP_UNLIKELY(after.wait))
        WP_WHEN_KNOWN(&merged, count_blocking, &after);
}
