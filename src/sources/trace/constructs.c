#include "sources/trace/constructs.h"

#include "base/pages.h"
#include "base/scoped.h"
#include "ledger/sites.h"
#include "sources/trace/tracer.h"
#include "sources/trace/waits.h"

static const char task_name[] = "omp task";

/* The runtime's own helpers have a slot that is not the thread's, and are no threads of the rank.
 */
static bool is_traced_here(const wp_thread *slot)
{
    return slot && slot == wp_this_thread && !wp_trace_is_in_call();
}

static uint64_t place_of(wp_thread *slot, const void *address)
{
    return address ? wp_stand_place(&slot->stand, address) : 0;
}

static wp_open_construct *innermost(wp_tracer *self)
{
    return self->constructs.count ? &self->constructs.items[self->constructs.count - 1] : NULL;
}

/* Whether its begin is to be written. While time stands still, none is. */
static bool push(wp_tracer *self, wp_open_construct construct)
{
    WP_KEEP_ERRNO;
    wp_open_construct *open = WP_PAGED_ADD(self->constructs);
    if (!open) {
        wp_trace_streams_miss();
        return false;
    }
    *open = construct;
    return open->is_traced &= wp_time_counts();
}

/* At the thread's latest time. */
static void pop_to(wp_tracer *self, size_t depth)
{
    for (; self->constructs.count > depth; self->constructs.count--) {
        const wp_open_construct *open = innermost(self);
        if (open->is_traced && open->is_team)
            wp_tracer_mark(self, WP_TRACE_TEAM_END);
        else if (open->is_traced)
            wp_tracer_put_scope(self, WP_TRACE_LEAVE, WP_TRACE_OPENMP_TASK, task_name, 0);
    }
}

/* Its index, or their count if the thread is not in it. A task is sought only in its own team. */
static size_t find(const wp_tracer *self, const void *identity, bool is_team)
{
    for (size_t i = self->constructs.count; i-- && (is_team || !self->constructs.items[i].is_team);)
        if (self->constructs.items[i].identity == identity)
            return i;
    return self->constructs.count;
}

/* Whoever saves the stream must not see a wait both as open and among the records. */
static void stop_waiting(wp_trace_waiting *waiting)
{
    WP_POKE(waiting->since_clock_ns, 0);
    WP_STAND_FENCE(memory_order_release);
}

static void put_wait(wp_tracer *self, const wp_trace_wait *wait)
{
    self->latest_ns = WP_MAX(self->latest_ns, wait->end_ns);
    wp_tracer_make_room(self);
    wp_trace_stream *stream = self->stream;
    uint32_t scope = wp_scope_number(&self->chunk.known, stream, wait->role, wait->name);
    uint32_t place = wp_place_number(&self->chunk.known, stream, wait->place);
    uint8_t *cursor = wp_trace_stream_begin(stream, WP_TRACE_WAIT, wait->end_ns);
    wp_trace_stream_end(stream, wp_trace_put_wait(cursor, wait, scope, place));
}

static void end_wait(wp_tracer *self, int64_t now_ns)
{
    wp_trace_wait wait;
    int64_t clock_ns = wp_clock_ns_of(now_ns);
    if (wp_trace_wait_read(self->stream, now_ns, clock_ns, &wait)) {
        stop_waiting(&self->stream->waiting);
        if (wait.counts || wait.flags & WP_TRACE_ENDS_TEAM)
            put_wait(self, &wait);
        if (wait.flags & WP_TRACE_GOES_IDLE)
            self->constructs.count = 0;
    }
    self->resumed_ns = wp_tracer_advance(self, clock_ns);
}

static void begin_wait(wp_tracer *self, int construct, uint64_t place, int64_t now_ns)
{
    wp_trace_waiting *waiting = &self->stream->waiting;
    const wp_open_construct *open = innermost(self);
    stop_waiting(waiting);
    WP_POKE(waiting->since_ns, now_ns);
    WP_POKE(waiting->construct, construct);
    WP_POKE(waiting->place, place);
    WP_POKE(waiting->team_ended_ns, open && open->is_worker ? open->identity : NULL);
    atomic_store_explicit(&waiting->since_clock_ns, wp_clock_ns_of(now_ns), memory_order_release);
}

/* A worker is idle until another takes its place. */
static void before_end(wp_tracer *self)
{
    int64_t now_ns = wp_now_ns();
    end_wait(self, now_ns);
    pop_to(self, 0);
    if (self->is_worker)
        begin_wait(self, WP_CONSTRUCT_LAST_IDLE, 0, now_ns);
}

void wp_trace_wait_begin(wp_thread *slot, int construct, const void *address, int64_t now_ns)
{
    if (!is_traced_here(slot) || !construct)
        return;
    WP_THIS_TRACER(self);
    begin_wait(self, construct, place_of(slot, address), now_ns);
    self->before_end = before_end;
}

/*
 * A thread's first wait may be older than the trace, as when MPI has started inside its parallel
 * region. Unless a record follows at once, nothing else tells that its work begins here.
 */
static void resume(wp_tracer *self, int64_t now_ns, bool record_follows)
{
    bool is_first_event = !self->latest_ns && self->stream->chunk.thread != 0;
    end_wait(self, now_ns);
    if (is_first_event && !record_follows)
        wp_tracer_mark(self, WP_TRACE_THREAD_BEGIN);
}

void wp_trace_wait_end(int64_t now_ns)
{
    if (!(wp_this_tracer || wp_this_thread) || wp_trace_is_in_call())
        return;
    WP_THIS_TRACER(self);
    resume(self, now_ns, false);
}

void wp_trace_fork(_Atomic int32_t *leader)
{
    if (!wp_this_thread)
        return;
    WP_THIS_TRACER(self);
    /* Writing the same value would take the line from every worker's cache. */
    if (WP_PEEK(*leader) != self->stream->chunk.thread)
        WP_POKE(*leader, self->stream->chunk.thread);
    /* A worker that forks is in its own region still. */
    WP_POKE(self->stream->waiting.team_ended_ns, NULL);
}

static void put_team(wp_tracer *self, const wp_team_member *member, uint64_t place, int64_t fork_ns)
{
    wp_tracer_make_room(self);
    uint32_t number = wp_place_number(&self->chunk.known, self->stream, place);
    uint8_t *cursor = wp_trace_stream_begin(self->stream, WP_TRACE_TEAM_BEGIN, self->latest_ns);
    cursor = wp_trace_put(wp_trace_put(cursor, (uint64_t)(self->latest_ns - fork_ns)), number);
    cursor = wp_trace_put_signed(cursor, WP_PEEK(*member->leader));
    cursor = wp_trace_put_signed(cursor, member->index);
    wp_trace_stream_end(self->stream, wp_trace_put_signed(cursor, member->size));
}

void wp_trace_team_begin(wp_thread *slot, const wp_team_member *member, int64_t now_ns)
{
    if (!is_traced_here(slot) || member->index >= member->size)
        return;
    bool is_worker = member->index > 0;
    if (is_worker && !wp_this_tracer && !wp_tracer_begin(true))
        return;
    WP_THIS_TRACER(self);
    wp_trace_waiting *waiting = &self->stream->waiting;
    self->is_worker |= is_worker;
    int64_t since_ns = WP_PEEK(waiting->since_clock_ns), fork_ns = INT64_MAX;
    if (!is_worker && since_ns) {
        fork_ns = wp_tracer_advance(self, since_ns);
        stop_waiting(waiting);
    }
    resume(self, now_ns, !member->is_older);
    if (is_worker)
        pop_to(self, 0);
    const void *identity =
        is_worker ? (const void *)&self->team_ended_ns : (const void *)member->leader;
    bool is_traced = push(self, (wp_open_construct){identity, true, is_worker, !member->is_older});
    if (is_traced)
        put_team(self, member, place_of(slot, member->address), WP_MIN(fork_ns, self->latest_ns));
    if (is_worker) {
        atomic_store(member->end, &self->team_ended_ns);
        WP_POKE(waiting->team_began_ns, now_ns);
        WP_POKE(waiting->team_is_traced, is_traced);
    }
    self->before_end = before_end;
}

static void leave(const void *identity, bool is_team, int64_t clock_ns)
{
    WP_THIS_TRACER(self);
    size_t depth = find(self, identity, is_team);
    /* An open wait is written later, and must keep its begin. */
    if (depth < self->constructs.count && !WP_PEEK(self->stream->waiting.since_clock_ns))
        wp_tracer_advance(self, clock_ns);
    pop_to(self, depth);
}

void wp_trace_join(const _Atomic int32_t *leader, int64_t now_ns)
{
    if (wp_this_tracer)
        leave((const void *)leader, true, wp_clock_ns_of(now_ns));
}

void wp_trace_task_leave(const void *task)
{
    if (wp_this_tracer)
        leave(task, false, wp_clock_now_ns(&wp_recorder.clock));
}

void wp_trace_task_enter(wp_thread *slot, const void *task, const void *address)
{
    if (!is_traced_here(slot) || !atomic_load(&wp_recorder.recording))
        return;
    WP_THIS_TRACER(self);
    if (find(self, task, false) < self->constructs.count)
        return;
    self->resumed_ns = wp_tracer_advance(self, wp_clock_now_ns(&wp_recorder.clock));
    if (push(self, (wp_open_construct){task, .is_traced = true}))
        wp_tracer_put_scope(self, WP_TRACE_ENTER, WP_TRACE_OPENMP_TASK, task_name,
                            place_of(slot, address));
}
