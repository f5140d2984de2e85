#include "sampling/collector/samples.h"

#include "sampling/collector/tree.h"

typedef struct {
    wp_session *session;
    wp_segment *ledger;
    wp_watched_thread *thread;
} source;

typedef struct {
    int64_t time_ns, kind_ns[WP_TIME_KINDS];
    uint64_t tick, callee;
    wp_tick_state state;
    const wp_stack_view *stack;
    int64_t measured_ns;
} sample;

static wp_tick_state present_state(const source *from)
{
    const wp_sampled_thread *shared = from->thread->shared;
    if (!shared || !atomic_load(&shared->counts))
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
    return shared && tick < atomic_load(&shared->log.open)
               ? (wp_tick_state)(WP_PEEK(shared->log.ticks[tick % WP_TICKS_KEPT].end) % 4)
               : state;
}

/* Finds the tick of the sample that ends there in the ring, and its state. */
static void place(const source *from, uint64_t end, sample *taken)
{
    wp_watched_thread *thread = from->thread;
    const wp_tick_log *log = thread->shared ? &thread->shared->log : NULL;
    do {
        while (log && thread->tick < atomic_load(&log->open) &&
               WP_PEEK(log->ticks[thread->tick % WP_TICKS_KEPT].end) / 4 < end)
            thread->tick++;
        taken->state = state_in(from, taken->tick = thread->tick);
    } while (log && thread->tick < atomic_load(&log->open) &&
             WP_PEEK(log->ticks[thread->tick % WP_TICKS_KEPT].end) / 4 < end);
}

static void log_sample(const source *from, const sample *taken, uint32_t frame, int kind)
{
    wp_sampled_thread *shared = from->thread->shared;
    uint64_t count = WP_PEEK(shared->samples_logged);
    shared->samples[count % WP_TICKS_KEPT] =
        (wp_logged_sample){(uint32_t)taken->tick, frame, (float)taken->kind_ns[kind],
                           WP_PEEK(from->session->epoch), taken->measured_ns};
    atomic_store(&shared->samples_logged, count + 1);
}

static void charge(const source *from, const sample *taken, const wp_unwound *stack)
{
    const wp_sampled_thread *shared = from->thread->shared;
    bool counts = taken->state == WP_TICK_USEFUL;
    int root = !counts ? WP_FRAME_UNCOUNTED : WP_PEEK(shared->is_first) ? -1 : WP_FRAME_WORKER;
    for (int kind = 0; kind < WP_TIME_KINDS; kind++) {
        if (!taken->kind_ns[kind])
            continue;
        uint32_t frame = wp_tree_find(from->session, root, stack, kind);
        wp_tree_charge(from->session, frame, taken->kind_ns[kind], taken->time_ns);
        if (counts)
            log_sample(from, taken, frame, kind);
    }
    WP_BUMP(from->session->useful_samples, 1);
}

static void take(const source *from, sample *taken)
{
    wp_sampled_time *sums = &from->thread->sums;
    double computing_ns = (double)taken->kind_ns[WP_TIME_COMPUTING];
    double system_ns = (double)taken->kind_ns[WP_TIME_SYSTEM];
    bool is_measured;
    WP_BUMP(from->session->samples, 1);
    from->thread->unread_run_ns += (int64_t)(computing_ns + system_ns);
    taken->measured_ns = wp_session_measured_ns(from->session, taken->time_ns, &is_measured);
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
    wp_unwind(taken->stack, taken->callee, taken->time_ns, &stack);
    if (taken->callee) {
        sums->calls_system_ns += system_ns;
        sums->calls_blocked_ns += (double)taken->kind_ns[WP_TIME_BLOCKED];
    } else if (stack.is_in_timed_call) {
        /* That call has samples of its own. */
        return;
    } else {
        sums->all_ns += computing_ns + system_ns;
        sums->computing_ns += computing_ns;
        sums->system_ns += system_ns;
    }
    charge(from, taken, &stack);
}

static bool take_from_perf(const source *from, int64_t until_ns)
{
    wp_watched_thread *thread = from->thread;
    for (wp_perf_record record; wp_perf_ring_peek(&thread->ring, &record);) {
        if (record.kind == WP_PERF_EXEC)
            return false;
        if (record.time_ns > until_ns)
            break;
        thread->sums.missed_ns += (double)(record.lost * WP_PEEK(from->session->period_ns));
        if (record.kind == WP_PERF_SAMPLE) {
            sample taken = {record.time_ns, .stack = &record.stack};
            taken.kind_ns[record.is_in_kernel ? WP_TIME_SYSTEM : WP_TIME_COMPUTING] =
                record.period_ns;
            place(from, record.end, &taken);
            take(from, &taken);
        }
        wp_perf_ring_drop(&thread->ring, &record);
    }
    return true;
}

static void take_copies(const source *from, int64_t until_ns)
{
    wp_sampled_thread *shared = from->thread->shared;
    for (uint64_t next;
         (next = WP_PEEK(shared->copies_taken)) < atomic_load(&shared->copies_made);) {
        const wp_stack_copy *copy = &shared->copies[next % WP_COPIES];
        if (copy->time_ns > until_ns)
            break;
        wp_stack_view stack = {.ring = copy->words, UINT64_MAX, 0, copy->word_count};
        __builtin_memcpy(stack.registers, copy->registers, sizeof stack.registers);
        sample taken = {copy->time_ns, .tick = copy->tick, copy->callee,
                        copy->callee ? WP_TICK_USEFUL : state_in(from, copy->tick), &stack};
        __builtin_memcpy(taken.kind_ns, copy->kind_ns, sizeof taken.kind_ns);
        take(from, &taken);
        atomic_store(&shared->copies_taken, next + 1);
    }
    if (WP_PEEK(shared->missed_ns))
        from->thread->sums.missed_ns += (double)atomic_exchange(&shared->missed_ns, 0);
}

bool wp_take_samples(wp_session *session, wp_segment *ledger, wp_watched_thread *thread,
                     int64_t until_ns)
{
    const source from = {session, ledger, thread};
    if (thread->shared)
        take_copies(&from, until_ns);
    return !thread->ring.page || take_from_perf(&from, until_ns);
}
