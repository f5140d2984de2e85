#include "sources/mpi/path/path_estimate.h"

#include "os/stack.h"
#include "sources/mpi/path/chain_receiver.h"
#include "sources/mpi/path/wait_log.h"
#include "sources/mpi/path/waits.h"

#include <math.h>

/* For checkpoints, an estimate is renewed when the job is 2% older. It takes 0.1 ms a thread. */
enum { RENEWAL_SHARE = 50 };
#define RENEWAL_GAP_NS (200 * WP_NS_PER_MS)

static int64_t followed_until(int64_t end_ns)
{
    return wp_waits.followed_ns + WP_MAX(end_ns - wp_waits.begin_ns, 0);
}

static wp_thread *next_thread(const wp_thread *thread)
{
    return wp_follow(wp_recorder.segment,
                     thread ? &thread->next : &wp_recorder.ledger->first_thread);
}

static int64_t estimated_chain_ns(const wp_thread *thread, int64_t now_ns)
{
    return wp_thread_chain(thread, now_ns).useful_ns + WP_PEEK(thread->estimated_useful_ns);
}

/* This and the next two improve the first guesses, and return the uncertainty that they add. */
static double estimate_thread(wp_thread *thread)
{
    wp_thread_waits *waits = thread->waits;
    wp_weigh_window(waits);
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
    if (!longest || !wp_waits.waited_ns)
        return 0;
    double in_turn_ns = sum_ns * (double)wp_waits.covered_ns / (double)wp_waits.waited_ns;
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
    int64_t guessed_ns = wp_ledger_chains(wp_recorder.segment, now_ns, true).across_ranks.useful_ns;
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

static int64_t renewal_due_ns;

/* The chains keep their first guesses, so what the end would change in those is uncertain too. */
static void renew_uncertainty(void *unused)
{
    (void)unused;
    double most_ns = 0, guessed_ns = 0, largest_guess_ns = 0;
    int64_t now_ns = wp_now_ns(), gap_ns = 0;
    for (const wp_thread *thread = next_thread(NULL); thread; thread = next_thread(thread)) {
        if (!thread->waits)
            continue;
        wp_gain_estimate skipped = wp_wait_sample_estimate(&thread->waits->sample);
        double guess_ns = (double)WP_PEEK(thread->estimated_useful_ns);
        double change_ns = skipped.gain.useful_ns - thread->waits->unusable.useful_ns - guess_ns;
        most_ns = WP_MAX(most_ns, skipped.uncertainty_ns + fabs(change_ns));
        guessed_ns += guess_ns;
        largest_guess_ns = WP_MAX(largest_guess_ns, guess_ns);
        gap_ns += RENEWAL_GAP_NS;
    }
    gap_ns = WP_MAX(WP_MAX(gap_ns, RENEWAL_GAP_NS), now_ns / RENEWAL_SHARE);
    renewal_due_ns = now_ns + gap_ns;
    /* The last term allows for the waits until the next time. */
    WP_POKE(wp_recorder.ledger->uncertainty_ns,
            (int64_t)(most_ns + WP_MAX(guessed_ns - largest_guess_ns, 0)) +
                wp_ceiling_excess_ns(&wp_following.ceiling) + gap_ns / 4);
}

void wp_waits_publish_estimate(void)
{
    wp_ledger *ledger = wp_recorder.ledger;
    int64_t now_ns = wp_now_ns();
    bool is_followed = wp_path_is_followed();
    if (!is_followed && (now_ns >= renewal_due_ns || !WP_PEEK(ledger->estimates)))
        wp_run_with_stack(renew_uncertainty, NULL);
    WP_POKE(ledger->followed_ns, followed_until(is_followed ? now_ns : wp_waits.end_ns));
    atomic_store(&ledger->estimates, true);
}

void wp_waits_conclude(bool estimates)
{
    wp_ledger *ledger = wp_recorder.ledger;
    int64_t now_ns = wp_now_ns();
    for (wp_thread *thread = next_thread(NULL); thread; thread = next_thread(thread))
        wp_waits_take_known(thread, now_ns);
    WP_POKE(ledger->uncertainty_ns, estimates ? (int64_t)estimate_rank(now_ns) : 0);
    WP_POKE(ledger->followed_ns, followed_until(wp_waits.end_ns));
    atomic_fetch_add(&ledger->missed_chains, (int64_t)WP_PEEK(wp_steps_lost));
    atomic_store(&ledger->estimates, estimates);
}
