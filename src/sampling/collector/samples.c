#include "sampling/collector/samples.h"

#include "sampling/collector/tree.h"

typedef struct {
    wp_session *session;
    wp_segment *ledger;
    wp_watched_thread *thread;
} source;

typedef struct {
    const wp_stack_copy *copy;
    wp_tick_state state;
    int64_t measured_ns;
} sample;

static wp_tick_state present_state(const source *from)
{
    const wp_sampled_thread *shared = from->thread->shared;
    if (!atomic_load(&shared->counts))
        return WP_TICK_UNCOUNTED;
    if (!from->ledger)
        return WP_TICK_USEFUL;
    const wp_thread *slot = wp_follow(from->ledger, &shared->slot);
    return WP_PEEK(slot->tid) == shared->tid && wp_stopwatch_runs(&slot->useful) ? WP_TICK_USEFUL
                                                                                 : WP_TICK_WAITING;
}

/* A thread ends a tick before its state changes, so the state is read first. */
static wp_tick_state state_in(const source *from, uint64_t tick)
{
    wp_tick_state state = present_state(from);
    atomic_thread_fence(memory_order_seq_cst);
    const wp_sampled_thread *shared = from->thread->shared;
    return tick < atomic_load(&shared->log.open)
               ? (wp_tick_state)(WP_PEEK(shared->log.ticks[tick % WP_TICKS_KEPT].end) % 4)
               : state;
}

static void log_sample(const source *from, const sample *taken, uint32_t frame, int kind)
{
    wp_sampled_thread *shared = from->thread->shared;
    uint64_t count = WP_PEEK(shared->samples_logged);
    shared->samples[count % WP_TICKS_KEPT] =
        (wp_logged_sample){(uint32_t)taken->copy->tick, frame, (float)taken->copy->kind_ns[kind],
                           WP_PEEK(from->session->epoch), taken->measured_ns};
    atomic_store(&shared->samples_logged, count + 1);
}

static void charge(const source *from, const sample *taken, const wp_unwound *stack)
{
    const wp_sampled_thread *shared = from->thread->shared;
    bool counts = taken->state == WP_TICK_USEFUL;
    int root = !counts ? WP_FRAME_UNCOUNTED : WP_PEEK(shared->is_first) ? -1 : WP_FRAME_WORKER;
    int64_t time_ns = 0;
    for (int kind = 0; kind < WP_TIME_KINDS; kind++) {
        time_ns += taken->copy->kind_ns[kind];
        if (!taken->copy->kind_ns[kind])
            continue;
        uint32_t frame = wp_tree_find(from->session, root, stack, kind);
        wp_tree_charge(from->session, frame, taken->copy->kind_ns[kind], taken->copy->time_ns);
        if (counts)
            log_sample(from, taken, frame, kind);
    }
    /* A long call stands for as many as there would have been. */
    WP_BUMP(from->session->useful_samples, WP_MAX(time_ns / WP_PEEK(from->session->period_ns), 1));
}

static void take(const source *from, sample *taken)
{
    wp_sampled_time *sums = &from->thread->sums;
    double computing_ns = (double)taken->copy->kind_ns[WP_TIME_COMPUTING];
    double system_ns = (double)taken->copy->kind_ns[WP_TIME_SYSTEM];
    bool is_measured;
    WP_BUMP(from->session->samples, 1);
    from->thread->unread_run_ns += (int64_t)(computing_ns + system_ns);
    taken->measured_ns = wp_session_measured_ns(from->session, taken->copy->time_ns, &is_measured);
    if (taken->measured_ns < 0)
        sums->missed_ns += computing_ns + system_ns;
    if (!is_measured)
        return;
    from->thread->samples_in_epoch++;
    if (taken->state == WP_TICK_WAITING) {
        sums->all_ns += computing_ns + system_ns;
        return;
    }
    static wp_unwound stack;
    wp_unwind(&taken->copy->stack, taken->copy->callee, taken->copy->time_ns, &stack);
    if (taken->copy->callee) {
        sums->calls_system_ns += system_ns;
        sums->calls_blocked_ns += (double)taken->copy->kind_ns[WP_TIME_BLOCKED];
    } else if (stack.is_in_timed_call) {
        /* That call has samples of its own. */
        return;
    } else if (stack.is_own_work) {
        sums->all_ns += computing_ns + system_ns;
        return;
    } else {
        sums->all_ns += computing_ns + system_ns;
        sums->computing_ns += computing_ns;
        sums->system_ns += system_ns;
    }
    charge(from, taken, &stack);
}

static void take_copies(const source *from, wp_stack_copies *copies, int64_t until_ns)
{
    for (uint64_t next; (next = WP_PEEK(copies->taken)) < atomic_load(&copies->made);) {
        const wp_stack_copy *copy = &copies->copies[next % WP_COPIES];
        if (copy->time_ns > until_ns)
            break;
        take(from, &(sample){copy, copy->callee ? WP_TICK_USEFUL : state_in(from, copy->tick)});
        atomic_store(&copies->taken, next + 1);
    }
    if (WP_PEEK(copies->missed_ns))
        from->thread->sums.missed_ns += (double)atomic_exchange(&copies->missed_ns, 0);
}

void wp_take_samples(wp_session *session, wp_segment *ledger, wp_watched_thread *thread,
                     int64_t until_ns)
{
    const source from = {session, ledger, thread};
    take_copies(&from, &thread->shared->own, until_ns);
    take_copies(&from, &thread->shared->pumped, until_ns);
}
