#include "sources/functions/threads.h"

#include "base/pages.h"
#include "base/scoped.h"

#include <pthread.h>
#include <unistd.h>

enum { DEPTH_LIMIT = 1 << 22 };

WP_THREAD_LOCAL wp_profiled_thread *wp_this_profiled_thread;

static struct {
    pthread_mutex_t lock;
    pthread_key_t exit_key;
    wp_profiled_thread *idle;
    wp_function_thread *last;
} threads = {.lock = PTHREAD_MUTEX_INITIALIZER};

static const wp_stopwatch before_any_job;
static wp_function no_function = {.live_address = UINTPTR_MAX};

#define FOR_EACH_TALLY(tally, self)                                                                \
    for (wp_function_tally * (tally) =                                                             \
             wp_follow(wp_profile.segment, &(self)->shared->first_tally);                          \
         (tally); (tally) = wp_segment_at(wp_profile.segment, (tally)->next))

static void end_thread(void *unused)
{
    (void)unused;
    wp_profiled_thread *self = wp_this_profiled_thread;
    if (!self)
        return;
    wp_signal_block block;
    wp_block_signals(&block);
    wp_this_profiled_thread = NULL;
    if (self->busy)
        wp_frames_repair(self);
    wp_frames_drop_filtered(self);
    for (wp_call_time now = wp_profile_now(self); wp_has_open_calls(self);)
        wp_frame_pop(self, now);
    pthread_mutex_lock(&threads.lock);
    self->next_idle = threads.idle;
    threads.idle = self;
    pthread_mutex_unlock(&threads.lock);
    wp_restore_signals(&block);
}

bool wp_profile_watch_threads(void)
{
    return pthread_key_create(&threads.exit_key, end_thread) == 0;
}

static bool add_frames(wp_profiled_thread *self)
{
    size_t depth = self->top ? (size_t)(self->top - self->frames.items) : 1;
    self->frames.count = self->frames.capacity;
    if (depth >= DEPTH_LIMIT || !WP_PAGED_ADD(self->frames))
        return false;
    self->top = self->frames.items + depth;
    self->last_frame = self->frames.items + self->frames.capacity - 1;
    return true;
}

static wp_profiled_thread *add_thread(void)
{
    wp_function_thread *shared = wp_profile_allocate(sizeof *shared);
    wp_profiled_thread *self = shared ? wp_pages_take(sizeof *self) : NULL;
    if (!self || !add_frames(self)) {
        wp_pages_give_back(self, sizeof *self);
        return NULL;
    }
    self->shared = shared;
    self->measured = &before_any_job;
    self->top[-1] = self->top[0] = (wp_frame){&self->outside, &no_function, .stack = UINTPTR_MAX,
                                              WP_IF_ARM(.frame_pointer = UINTPTR_MAX)};
    wp_stopwatch_start(&self->outside.exclusive, 0);
    atomic_store(threads.last ? &threads.last->next
                              : &wp_function_ledger_in(wp_profile.segment)->first_thread,
                 wp_profile_offset(shared));
    threads.last = shared;
    return self;
}

wp_profiled_thread *wp_profile_adopt_thread(void)
{
    wp_signal_block block;
    if (!wp_profile_begin_growth(&block))
        return NULL;
    /* A signal handler may have done it just now. */
    wp_profiled_thread *self = wp_this_profiled_thread;
    pthread_mutex_lock(&threads.lock);
    if (!self && (self = threads.idle))
        threads.idle = self->next_idle;
    else if (!self)
        self = add_thread();
    pthread_mutex_unlock(&threads.lock);
    if (self) {
        wp_waits_reset(&self->waits, self->shared);
        WP_POKE(self->shared->tid, gettid());
        self->busy = UINTPTR_MAX;
        wp_this_profiled_thread = self;
        pthread_setspecific(threads.exit_key, self);
        self->busy = 0;
    }
    wp_profile_end_growth(&block, self);
    return self;
}

bool wp_frames_grow(wp_profiled_thread *self)
{
    wp_signal_block block;
    return wp_profile_begin_growth(&block) && wp_profile_end_growth(&block, add_frames(self));
}

void wp_frames_settle_waits(wp_profiled_thread *self, int64_t now_ns)
{
    /* The time since the latest event is not a filtered function's. */
    const wp_frame *frame = self->top;
    while (!WP_PEEK(frame->function->live_address))
        frame--;
    wp_waits_settle(&self->waits, self->shared, frame->tally, now_ns);
}

/* Makes the tallies agree with the frames. No stopwatch may be running. */
static void restart_stopwatches(wp_profiled_thread *self, int64_t now_ns)
{
    for (wp_frame *frame = self->frames.items + 2; frame <= self->top; frame++)
        if (!frame->tally->depth++)
            wp_stopwatch_start(&frame->tally->inclusive, now_ns);
    WP_POKE(self->outside.exclusive, 0);
    wp_stopwatch_start(&self->top->tally->exclusive, now_ns);
    WP_POKE(self->shared->last_ns, now_ns);
}

void wp_frames_repair(wp_profiled_thread *self)
{
    int64_t now_ns = wp_profile_now(self).measured_ns;
    FOR_EACH_TALLY(tally, self)
    {
        wp_stopwatch_halt(&tally->inclusive, now_ns);
        wp_stopwatch_halt(&tally->exclusive, now_ns);
        tally->depth = 0;
    }
    restart_stopwatches(self, now_ns);
    self->busy = 0;
}

static void publish_profile(wp_segment *job)
{
    WP_HOLD(&threads.lock);
    wp_profile_link *link = wp_ledger_part(job, WP_FUNCTIONS_PART)
                                ? NULL
                                : wp_ledger_add_part(job, WP_FUNCTIONS_PART, sizeof *link);
    if (link) {
        link->name = wp_profile.segment->name;
        atomic_store(&link->is_set, true);
    }
}

void wp_profile_join_job(wp_profiled_thread *self, wp_segment *job)
{
    if (self->job == job)
        return;
    wp_signal_block block;
    wp_block_signals(&block);
    uintptr_t busy = self->busy;
    self->busy = UINTPTR_MAX;
    wp_ledger *ledger = wp_ledger_in(job);
    publish_profile(job);
    self->job = job;
    self->clock = ledger->clock;
    self->measured = &ledger->measured;
    FOR_EACH_TALLY(tally, self)
    {
        WP_POKE(tally->calls, 0);
        WP_POKE(tally->inclusive, 0);
        WP_POKE(tally->exclusive, 0);
        WP_POKE(tally->waiting_ns, 0);
        WP_POKE(tally->leading_ns, 0);
        tally->depth = 0;
    }
    wp_waits_reset(&self->waits, self->shared);
    restart_stopwatches(self, 0);
    wp_frames_drop_filtered(self);
    wp_call_time now = wp_profile_now(self);
    for (wp_frame *frame = self->frames.items + 2; frame <= self->top; frame++) {
        WP_BUMP(frame->tally->calls, 1);
        if ((frame->is_traced = wp_profile.traces))
            wp_trace_enter(WP_TRACE_FUNCTION, frame->function->name,
                           now.clock_ns - now.measured_ns);
    }
    atomic_store(&self->shared->job, job->name.token);
    self->busy = busy;
    wp_restore_signals(&block);
}

void wp_frames_leave_trace(wp_profiled_thread *self)
{
    uintptr_t busy = self->busy;
    self->busy = UINTPTR_MAX;
    wp_frames_drop_filtered(self);
    int64_t now_ns = wp_profile_now(self).clock_ns;
    for (wp_frame *frame = self->top; frame >= self->frames.items + 2; frame--) {
        if (frame->is_traced)
            wp_trace_leave(WP_TRACE_FUNCTION, frame->function->name, now_ns);
        frame->is_traced = false;
    }
    self->busy = busy;
}
