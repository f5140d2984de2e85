#include "adapters/mpi/waits.h"

#include "adapters/mpi/chain_receiver.h"
#include "model/wait_sample.h"

#include <stdlib.h>

/* Well above the latency of a message, so that few waits lie near the limit: 8 and 33 us. */
enum { SHORT_LOCAL_BITS = 13, SHORT_REMOTE_BITS = 15 };
/* The first waits of a window show how it was begun, unless they are long. */
enum { WARM_UP_WAITS = 4 };
#define LONG_WAIT_NS (200 * WP_NS_PER_US)
/* A window that followed no pause still says something about strata that have no other. */
#define LEAST_WEIGHT 0.01

typedef struct wp_thread_waits {
    int64_t in_mpi_ns, useful_ns; /* the thread's, at the end of its last wait */

    int64_t window_ns;        /* the last that it has joined */
    int64_t joined_in_mpi_ns; /* its time in MPI when that began */
    int waits_in_window;
    wp_step_id held;
    int64_t outside_openmp_gain_ns; /* from other ranks, as far as the thread has taken it */

    /* These run behind with the chains, and may be changed by any thread. */
    wp_chain_gain lead;     /* over the rank's own chains, after the last wait that is known */
    wp_chain_gain unusable; /* what waits have gained that are estimated all the same */
    wp_wait_sample sample;
    int64_t pause_ns, begin_ns, end_ns; /* of the window that the sample has open */
} thread_waits;

/* Times are measured ones. */
static struct {
    int64_t begin_ns, end_ns, pause_ns; /* of the last window */
    int64_t followed_ns;                /* in those before */
    int64_t behind, known;
    /* Of all threads' waits: their sum, and what is left of it without their overlaps. */
    int64_t waited_ns, covered_ns, last_wait_ns;
} windows;

static WP_COLD thread_waits *open_waits(wp_thread *thread)
{
    if (!(thread->waits = calloc(1, sizeof *thread->waits)))
        wp_runtime_miss_clock();
    return thread->waits;
}

WP_INLINE thread_waits *waits_of(wp_thread *thread)
{
    return WP_LIKELY(thread->waits) ? thread->waits : open_waits(thread);
}

WP_INLINE int64_t time_in_mpi_ns(const wp_thread *thread, int64_t now_ns)
{
    return wp_stopwatch_read(&thread->outside_openmp, now_ns) -
           wp_stopwatch_read(&thread->useful, now_ns);
}

/* Returns its stratum. */
WP_INLINE int end_wait(thread_waits *waits, const wp_call *call, int64_t end_ns, int64_t *time_ns)
{
    int64_t in_mpi_ns = time_in_mpi_ns(call->thread, end_ns);
    int64_t useful_ns = wp_stopwatch_read(&call->thread->useful, end_ns);
    *time_ns = WP_MAX(in_mpi_ns - waits->in_mpi_ns, 0);
    int stratum =
        wp_wait_stratum(*time_ns, wp_mpi.has_remote_peers ? SHORT_REMOTE_BITS : SHORT_LOCAL_BITS,
                        useful_ns - waits->useful_ns, (uintptr_t)call->caller);
    waits->in_mpi_ns = in_mpi_ns;
    waits->useful_ns = useful_ns;
    return stratum;
}

WP_INLINE void skip(wp_thread *thread, int stratum, int64_t time_ns)
{
    wp_chain_gain guess = wp_wait_sample_skip(&thread->waits->sample, stratum, time_ns);
    WP_BUMP(thread->estimated_useful_ns, (int64_t)guess.useful_ns);
    WP_BUMP(thread->estimated_outside_openmp_ns, (int64_t)guess.outside_openmp_ns);
}

void wp_skip_wait(const wp_call *call, int64_t end_ns)
{
    WP_LOCKED;
    thread_waits *waits = waits_of(call->thread);
    if (!waits || !call->counts)
        return;
    int64_t time_ns;
    int stratum = end_wait(waits, call, end_ns, &time_ns);
    skip(call->thread, stratum, time_ns);
    if (wp_mpi.threaded) {
        windows.waited_ns += time_ns;
        windows.covered_ns += WP_MIN(time_ns, WP_MAX(end_ns - windows.last_wait_ns, 0));
        windows.last_wait_ns = WP_MAX(windows.last_wait_ns, end_ns);
    }
}

static void weigh_window(thread_waits *waits)
{
    double span_ns = (double)WP_MAX(waits->end_ns - waits->begin_ns, WP_NS_PER_US);
    wp_wait_sample_end_window(&waits->sample,
                              WP_MAX((double)waits->pause_ns / span_ns, LEAST_WEIGHT));
}

void wp_waits_begin_window(int64_t window_ns)
{
    int64_t now_ns = wp_now_ns();
    windows.followed_ns += WP_MAX(windows.end_ns - windows.begin_ns, 0);
    int64_t begin_ns = WP_MAX(now_ns - (wp_job_now_ns() - window_ns), windows.end_ns);
    windows.pause_ns = begin_ns - windows.end_ns;
    windows.begin_ns = WP_MIN(begin_ns, now_ns);
}

void wp_waits_end_window(void)
{
    windows.end_ns = wp_now_ns();
}

void wp_waits_join_window(const wp_call *call)
{
    thread_waits *waits = waits_of(call->thread);
    if (WP_LIKELY(!waits || waits->window_ns == wp_following.window_ns))
        return;
    weigh_window(waits);
    waits->pause_ns = windows.pause_ns;
    waits->begin_ns = waits->end_ns = windows.begin_ns;
    waits->window_ns = wp_following.window_ns;
    waits->waits_in_window = 0;
    call->thread->reference &= ~WP_BEGAN_USEFUL;
    if (wp_job_time_ns(call->begin_clock_ns) >= wp_following.window_ns)
        call->thread->reference |= WP_BEGAN_USEFUL;
    waits->joined_in_mpi_ns =
        time_in_mpi_ns(call->thread, WP_MAX(call->begin_ns, windows.begin_ns));
}

static void take(wp_thread *thread, const wp_deferred *merged, int64_t now_ns)
{
    int64_t lead_ns = WP_PEEK(thread->outside_openmp_lead_ns);
    wp_thread_take(thread, merged, now_ns);
    thread_waits *waits = thread->waits;
    if (!waits)
        return;
    waits->outside_openmp_gain_ns += WP_PEEK(thread->outside_openmp_lead_ns) - lead_ns;
    if (waits->held != merged->step)
        wp_step_hold(merged->step, waits->held);
    waits->held = merged->step;
}

void wp_waits_take_step(wp_thread *thread, int64_t now_ns)
{
    wp_deferred own = wp_thread_deferred(thread, now_ns);
    if (wp_deferred_settle(&own))
        take(thread, &own, now_ns);
}

typedef struct {
    wp_thread *thread;
    int64_t useful_ns, outside_openmp_ns; /* its chains, had it never waited for another rank */
    int64_t time_ns, followed_ns, end_ns;
    int stratum;
    bool counts, is_early, is_sample;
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
    thread_waits *waits = wait->thread->waits;
    windows.behind--;
    windows.known++;
    wp_chain_gain lead = {(double)(known->chain.useful_ns - wait->useful_ns),
                          (double)(known->chain.outside_openmp_ns - wait->outside_openmp_ns)};
    wp_chain_gain gain = {lead.useful_ns - waits->lead.useful_ns,
                          lead.outside_openmp_ns - waits->lead.outside_openmp_ns};
    waits->lead = lead;
    if (known->marks & WP_CHAIN_DROPPED)
        windows.end_ns = WP_MIN(windows.end_ns, wait->end_ns - wait->followed_ns);
    if (!wait->counts) {
        /* In a later window, this comes from how the window began and not from any work. */
        if (wp_following.window_ns)
            disown(wait->thread, gain);
        return;
    }
    if (!wait->is_sample || (known->marks & (WP_CHAIN_PARTIAL | WP_CHAIN_DROPPED))) {
        disown(wait->thread, gain);
        skip(wait->thread, wait->stratum, wait->time_ns);
        return;
    }
    waits->end_ns = wait->end_ns;
    bool is_whole = wait->followed_ns == wait->time_ns;
    if (!is_whole) {
        /* The end of a wait is not like the rest of it. But the window's start fell at random. */
        bool was_gaining = gain.useful_ns > 0 && (known->chain.reference & WP_BEGAN_USEFUL);
        gain.useful_ns = was_gaining ? (double)wait->followed_ns : 0;
    }
    wp_wait_sample_add(&waits->sample, wait->stratum, wait->followed_ns, gain, wait->is_early);
    if (!is_whole)
        skip(wait->thread, wait->stratum, wait->time_ns - wait->followed_ns);
}

void wp_waits_add(wp_call *call, int64_t end_ns)
{
    wp_thread *thread = call->thread;
    wp_deferred merged = wp_thread_deferred(thread, end_ns);
    wp_deferred_merge(&merged, &call->awaited);
    thread_waits *waits = waits_of(thread);
    take(thread, &merged, end_ns);
    if (!waits)
        return;
    followed_wait wait = {
        .thread = thread,
        .useful_ns = wp_stopwatch_read(&thread->useful, end_ns) + WP_PEEK(thread->rank_lead_ns),
        .outside_openmp_ns = merged.chain.outside_openmp_ns - waits->outside_openmp_gain_ns,
        .end_ns = end_ns,
        .counts = call->counts,
    };
    wait.stratum = end_wait(waits, call, end_ns, &wait.time_ns);
    wait.followed_ns = WP_MIN(wait.time_ns, WP_MAX(waits->in_mpi_ns - waits->joined_in_mpi_ns, 0));
    waits->waits_in_window += waits->waits_in_window <= WARM_UP_WAITS;
    wait.is_early = wp_following.window_ns &&
                    (waits->waits_in_window <= WARM_UP_WAITS || wait.followed_ns < wait.time_ns);
    wait.is_sample = !wait.is_early || wait.followed_ns >= LONG_WAIT_NS;
    windows.behind++;
    WP_WHEN_KNOWN(&merged, count_wait, &wait);
}

int64_t wp_waits_behind(void)
{
    return windows.behind;
}

int64_t wp_waits_known(void)
{
    return windows.known;
}

static wp_thread *next_thread(const wp_thread *thread)
{
    return wp_follow(wp_runtime.segment, thread ? &thread->next : &wp_runtime.ledger->first_thread);
}

static int64_t estimated_chain_ns(const wp_thread *thread, int64_t now_ns)
{
    return wp_thread_chain(thread, now_ns).useful_ns + WP_PEEK(thread->estimated_useful_ns);
}

/* This and the next two improve the first guesses, and return the uncertainty that they add. */
static double estimate_thread(wp_thread *thread)
{
    thread_waits *waits = thread->waits;
    weigh_window(waits);
    wp_gain_estimate skipped = wp_wait_sample_estimate(&waits->sample);
    WP_POKE(thread->estimated_useful_ns,
            (int64_t)(skipped.gain.useful_ns - waits->unusable.useful_ns));
    WP_POKE(thread->estimated_outside_openmp_ns,
            (int64_t)(skipped.gain.outside_openmp_ns - waits->unusable.outside_openmp_ns));
    return skipped.uncertainty_ns;
}

/*
 * What one thread is estimated to have gained would have passed to others through OpenMP, or not.
 * Threads whose waits never overlap are taken to add up.
 */
static double add_other_threads(int64_t now_ns)
{
    wp_thread *longest = next_thread(NULL);
    double sum_ns = 0;
    for (wp_thread *thread = longest; thread; thread = next_thread(thread)) {
        sum_ns += (double)WP_PEEK(thread->estimated_useful_ns);
        if (estimated_chain_ns(thread, now_ns) > estimated_chain_ns(longest, now_ns))
            longest = thread;
    }
    if (!longest || !windows.waited_ns)
        return 0;
    double in_turn_ns = sum_ns * (double)windows.covered_ns / (double)windows.waited_ns;
    double added_ns = WP_MAX(in_turn_ns - (double)WP_PEEK(longest->estimated_useful_ns), 0);
    WP_BUMP(longest->estimated_useful_ns, (int64_t)added_ns);
    return added_ns;
}

static double cut_chains(int64_t most_ns, int64_t now_ns)
{
    int64_t largest_cut_ns = 0;
    for (wp_thread *thread = next_thread(NULL); thread; thread = next_thread(thread)) {
        int64_t cut_ns = WP_MAX(estimated_chain_ns(thread, now_ns) - most_ns, 0);
        WP_BUMP(thread->estimated_useful_ns, -cut_ns);
        largest_cut_ns = WP_MAX(largest_cut_ns, cut_ns);
    }
    return (double)largest_cut_ns;
}

/* It is right but for what happens between windows, unless a rank has not told its chain lately. */
static double doubt_of_ceiling(void)
{
    int64_t window_ns = wp_following.ceiling.window_ns;
    return wp_exchange_has_silent_source(window_ns - window_ns / 10) ? 1 : 0.2;
}

static double estimate_rank(int64_t now_ns)
{
    int64_t guessed_ns = wp_ledger_chains(wp_runtime.segment, now_ns).longest.useful_ns;
    int64_t excess_ns = wp_ceiling_excess_ns(&wp_following.ceiling);
    double uncertainty_ns = 0;
    for (wp_thread *thread = next_thread(NULL); thread; thread = next_thread(thread)) {
        double own_ns = thread->waits ? estimate_thread(thread) : 0;
        uncertainty_ns = WP_MAX(uncertainty_ns, own_ns);
    }
    uncertainty_ns += add_other_threads(now_ns);
    if (excess_ns)
        uncertainty_ns += cut_chains(guessed_ns - excess_ns, now_ns) * doubt_of_ceiling();
    return uncertainty_ns;
}

void wp_waits_conclude(bool estimates)
{
    wp_ledger *ledger = wp_runtime.ledger;
    int64_t now_ns = wp_now_ns();
    for (wp_thread *thread = next_thread(NULL); thread; thread = next_thread(thread))
        wp_waits_take_known(thread, now_ns);
    WP_POKE(ledger->uncertainty_ns, estimates ? (int64_t)estimate_rank(now_ns) : 0);
    WP_POKE(ledger->followed_ns,
            windows.followed_ns + WP_MAX(windows.end_ns - windows.begin_ns, 0));
    atomic_fetch_add(&ledger->missed_clocks, (int64_t)WP_PEEK(wp_steps_lost));
    atomic_store(&ledger->estimates, estimates);
}
