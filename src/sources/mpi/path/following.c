#include "sources/mpi/path/following.h"

#include "sources/mpi/path/path_estimate.h"
#include "sources/mpi/path/wait_log.h"

#include <sched.h>

enum {
    /* What may wait in a rank's memory. With more, the window ends. */
    BACKLOG_LIMIT = 1 << 15,
    EXACT_BACKLOG_LIMIT = 1 << 21,
    /* The waits that may run behind the program before the rank spends time to catch up. */
    LAG_LIMIT = 64,
    EXACT_LAG_LIMIT = 512,
    /* A window is worth its start if it has room for this many chains each way, for each peer. */
    CHAINS_PER_PEER = 16,
    /* What the rank is charged. A time that was measured would count stalls too. */
    POLL_COST_NS = 1500,
    WINDOW_COST_NS = 4000
};
#define FIRST_POLL_GAP_NS (2 * WP_NS_PER_US)
#define LAST_POLL_GAP_NS (4 * WP_NS_PER_MS)
/* Messages of ours would lengthen the very waits that a short window samples, so they stay back. */
#define FLUSH_GAP_NS WP_NS_PER_MS
#define CATCH_UP_PATIENCE_NS (100 * WP_NS_PER_US)
#define CATCH_UP_RESERVE_NS WP_NS_PER_MS
#define CLOCK_TOLERANCE_NS WP_NS_PER_MS

/* Times are by the job's clock. */
static struct {
    bool is_stopped;
    int64_t next_window_ns; /* as this rank has last heard */
    int64_t stopped_ns;     /* for how long markers had stopped the rank when it last attended */
    int64_t known_waits;    /* at its last try to catch up, plus one */
    int64_t next_poll_ns, poll_gap_ns, next_round_ns, next_flush_ns;
} timetable;

void wp_following_start(void)
{
    wp_peers_start();
    wp_job_clock_start();
    wp_following.budget.is_unlimited = wp_this_job.settings.exact_path;
    WP_POKE(wp_following.is_followed, true);
    WP_POKE(wp_following.idle_until_ns, 0);
}

static void flush(int64_t now_ns)
{
    if (!wp_first_queued_peer)
        return;
    if (wp_following.window_ns && wp_path_is_followed()) {
        if (now_ns < timetable.next_flush_ns)
            return;
        timetable.next_flush_ns = now_ns + FLUSH_GAP_NS;
    }
    wp_remote_flush();
}

void wp_path_flush(const wp_call *call)
{
    WP_LOCKED;
    if (!call->nested && !timetable.is_stopped)
        flush(wp_job_time_ns(call->begin_clock_ns));
}

/* The longer that nothing comes, the less often it asks. Each round also looks for news. */
static void poll(int64_t now_ns)
{
    bool is_round = now_ns >= timetable.next_round_ns;
    bool is_due = is_round || now_ns >= timetable.next_poll_ns;
    bool has_come = (is_due || wp_path_is_followed()) && wp_exchange_poll_local();
    if (!is_due)
        return;
    if (is_round) {
        wp_job_clock_adjust();
        if (WP_PEEK(wp_recorder.ledger->estimates))
            wp_waits_publish_estimate();
        timetable.next_round_ns = now_ns + LAST_POLL_GAP_NS;
    }
    if (wp_exchange.remote_awaited || (is_round && wp_mpi.has_remote_peers)) {
        bool has_remote = wp_exchange_poll_remote(is_round);
        wp_path_spend(has_remote ? 0 : POLL_COST_NS);
        has_come |= has_remote;
    }
    timetable.poll_gap_ns =
        has_come ? 0 : WP_MIN(2 * timetable.poll_gap_ns + FIRST_POLL_GAP_NS, LAST_POLL_GAP_NS);
    timetable.next_poll_ns = now_ns + timetable.poll_gap_ns;
}

static void poll_soon(void)
{
    timetable.next_poll_ns = timetable.poll_gap_ns = 0;
}

static void end_window(int64_t now_ns)
{
    WP_POKE(wp_following.is_followed, false);
    wp_budget_pause(&wp_following.budget, now_ns);
    wp_waits_end_window();
    wp_waits_publish_estimate();
    poll_soon();
}

static void tell_peers(void)
{
    for (wp_peer *peer = wp_first_peer; peer; peer = peer->next) {
        if (peer->is_local || peer->window_ns != wp_following.window_ns)
            continue;
        wp_remote_tell_window(peer);
        wp_path_spend(peer->is_queued ? 2 * wp_chain_cost_ns(peer) : 0);
    }
}

static int64_t stopped_ns(int64_t clock_ns)
{
    return clock_ns - wp_measured_ns(clock_ns);
}

/* At the window's start each chain is the job's time. It has grown since by what was useful. */
static void anchor_chains(const wp_call *call, int64_t now_ns)
{
    int64_t unmeasured_ns = stopped_ns(wp_clock_now_ns(&wp_recorder.clock)) - timetable.stopped_ns,
            measured_ns = wp_now_ns();
    int64_t entered_ns =
        WP_MAX(wp_job_time_ns(call->begin_clock_ns) - unmeasured_ns, wp_following.window_ns);
    now_ns = WP_MAX(now_ns - unmeasured_ns, wp_following.window_ns);
    wp_chain longest = wp_ledger_chains(wp_recorder.segment, measured_ns, false).across_ranks;
    wp_chain own = wp_thread_chain(call->thread, measured_ns);
    wp_following.useful_offset_ns = WP_MIN(entered_ns - own.useful_ns, now_ns - longest.useful_ns);
    wp_following.outside_openmp_offset_ns = now_ns - longest.outside_openmp_ns;
}

static wp_chain_lengths chain_at_window_start(void)
{
    int64_t measured_ns = wp_now_ns();
    wp_chains known = wp_ledger_chains(wp_recorder.segment, measured_ns, false);
    wp_chain estimated = wp_ledger_chains(wp_recorder.segment, measured_ns, true).across_ranks;
    int64_t start_ns = wp_following.window_ns - wp_following.useful_offset_ns;
    int64_t since_ns = known.across_ranks.useful_ns - start_ns;
    return (wp_chain_lengths){known.within_rank_ns - since_ns, start_ns,
                              estimated.useful_ns - since_ns};
}

static void begin_window(const wp_call *call, int64_t now_ns)
{
    wp_exchange_read_queues();
    wp_exchange_drop(timetable.next_window_ns);
    wp_waits_take_known(call->thread, call->begin_ns);
    wp_waits_begin_window(timetable.next_window_ns);
    wp_following.window_ns = timetable.next_window_ns;
    anchor_chains(call, now_ns);
    wp_path_spend(WINDOW_COST_NS);
    WP_POKE(wp_following.is_followed, true);
    wp_exchange_announce(wp_ceiling_begin_window(&wp_following.ceiling, wp_following.window_ns,
                                                 chain_at_window_start()));
    timetable.next_flush_ns = 0;
    /* What it awaits stays back too. */
    timetable.poll_gap_ns = FLUSH_GAP_NS / 2;
    timetable.next_poll_ns = now_ns + FLUSH_GAP_NS;
}

static void hear_of_window(int64_t now_ns)
{
    int64_t next_ns = WP_PEEK(wp_this_node_times->window_ns);
    if (WP_LIKELY(next_ns == timetable.next_window_ns))
        return;
    timetable.next_window_ns = next_ns;
    if (wp_path_is_followed())
        end_window(now_ns);
    tell_peers();
}

static int64_t next_window_cost_ns(void)
{
    int64_t cost_ns = WINDOW_COST_NS;
    for (const wp_peer *peer = wp_first_peer; peer; peer = peer->next)
        if (peer->window_ns == wp_following.window_ns)
            cost_ns += wp_chain_cost_ns(peer) * 2 * CHAINS_PER_PEER;
    return cost_ns;
}

static void check_budget(int64_t now_ns)
{
    size_t limit = wp_following.budget.is_unlimited ? EXACT_BACKLOG_LIMIT : BACKLOG_LIMIT;
    if (WP_LIKELY(wp_budget_left_ns(&wp_following.budget, now_ns) >= 0 && !wp_exchange.has_failed &&
                  WP_PEEK(wp_steps_waiting) + wp_exchange.kept < limit))
        return;
    wp_budget_pause(&wp_following.budget, now_ns);
    wp_node_time_raise(
        &wp_this_node_times->window_ns,
        wp_budget_next_window_ns(&wp_following.budget, now_ns, next_window_cost_ns()));
}

static void plan_idle_time(int64_t clock_ns)
{
    timetable.stopped_ns = stopped_ns(clock_ns);
    int64_t until_ns = timetable.next_round_ns;
    if (!wp_path_is_followed())
        until_ns = WP_MIN(until_ns, timetable.next_window_ns);
    if (WP_PEEK(wp_steps_waiting))
        until_ns = WP_MIN(until_ns, timetable.next_poll_ns);
    if (wp_first_queued_peer)
        until_ns = WP_MIN(until_ns, timetable.next_flush_ns);
    WP_POKE(wp_following.idle_until_ns, until_ns - wp_job_clock_offset_ns);
}

void wp_path_attend(wp_call *call, int64_t clock_ns, bool has_returned)
{
    WP_LOCKED;
    /* Inside a callback, the MPI may be in the middle of a call of ours. */
    if (call->nested || timetable.is_stopped)
        return;
    poll(wp_job_time_ns(clock_ns));
    int64_t now_ns = wp_job_time_ns(clock_ns);
    if (wp_path_is_followed() && !has_returned)
        check_budget(now_ns);
    hear_of_window(now_ns);
    if (timetable.next_window_ns != wp_following.window_ns && now_ns >= timetable.next_window_ns)
        begin_window(call, now_ns);
    wp_waits_take_known(call->thread, call->begin_ns);
    if (wp_path_is_followed())
        wp_waits_join_window(call);
    flush(now_ns);
    plan_idle_time(clock_ns);
}

/*
 * A chain moves on only while its rank is in a call, so a collective's may need more calls than the
 * program makes. The ranks of such a call all run behind, and all come here at about the same time.
 */
static void catch_up(int64_t begin_ns)
{
    bool is_exact = wp_following.budget.is_unlimited;
    int64_t spare_ns = wp_budget_left_ns(&wp_following.budget, begin_ns) - CATCH_UP_RESERVE_NS;
    if (wp_waits.behind < (is_exact ? EXACT_LAG_LIMIT : LAG_LIMIT) ||
        spare_ns < CATCH_UP_PATIENCE_NS)
        return;
    /* Nothing has moved since the last try, so the oldest waits for more than a few hops. */
    if (timetable.known_waits == wp_waits.known + 1)
        return;
    timetable.known_waits = wp_waits.known + 1;
    int64_t now_ns = begin_ns;
    for (int64_t heard_ns = begin_ns; wp_waits.behind && now_ns - begin_ns < spare_ns &&
                                      now_ns - heard_ns < CATCH_UP_PATIENCE_NS;) {
        if (wp_first_queued_peer)
            wp_remote_flush();
        bool has_come = wp_exchange_poll_local();
        has_come |= wp_exchange_poll_remote(false);
        /* The others may need this core. */
        if (!has_come && is_exact)
            sched_yield();
        now_ns = wp_job_now_ns();
        heard_ns = has_come ? now_ns : heard_ns;
    }
    wp_path_spend(WP_MIN(now_ns - begin_ns, spare_ns));
}

void wp_follow_wait(wp_call *call)
{
    WP_LOCKED;
    if (timetable.is_stopped)
        return;
    int64_t clock_ns = wp_clock_now_ns(&wp_recorder.clock);
    int64_t now_ns = wp_job_time_ns(clock_ns);
    if (call->awaited.step && !call->nested) {
        if (!wp_following.window_ns)
            poll_soon();
        poll(now_ns);
    }
    wp_waits_add(call, wp_measured_ns(clock_ns));
    if (call->nested)
        return;
    if (call->thread->step)
        catch_up(now_ns);
    if (wp_path_is_followed())
        check_budget(now_ns);
    hear_of_window(now_ns);
    flush(now_ns);
    plan_idle_time(clock_ns);
}

int64_t wp_latest_entry_ns(void)
{
    return wp_job_now_ns() + (wp_mpi.has_remote_peers ? CLOCK_TOLERANCE_NS : 0);
}

void wp_call_await_if_earlier(wp_call *call, wp_deferred chain)
{
    if (!call->follows)
        return;
    wp_deferred_ignore_after(&chain, wp_latest_entry_ns());
    wp_call_await(call, &chain);
}

void wp_following_stop(void)
{
    if (wp_path_is_followed())
        wp_waits_end_window();
    timetable.is_stopped = true;
    WP_POKE(wp_following.is_followed, false);
    WP_POKE(wp_following.idle_until_ns, INT64_MAX);
}
