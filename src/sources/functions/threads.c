#include "sources/functions/threads.h"

#include "base/pages.h"

#include <pthread.h>
#include <unistd.h>

enum { DEPTH_LIMIT = 1 << 22 };

WP_THREAD_LOCAL wp_caller *wp_this_caller;

static struct {
    pthread_mutex_t lock;
    pthread_key_t exit_key;
    wp_caller *idle;
    wp_function_thread *last;
} callers = {.lock = PTHREAD_MUTEX_INITIALIZER};

static const wp_stopwatch before_any_job;
static wp_function no_function = {.live_address = UINTPTR_MAX};

#define FOR_EACH_TALLY(tally, self)                                                                \
    for (wp_function_tally * (tally) =                                                             \
             wp_follow(wp_profile.segment, &(self)->shared->first_tally);                          \
         (tally); (tally) = wp_segment_at(wp_profile.segment, (tally)->next))

static void end_thread(void *unused)
{
    (void)unused;
    wp_caller *self = wp_this_caller;
    if (!self)
        return;
    wp_signal_block block;
    wp_block_signals(&block);
    wp_this_caller = NULL;
    if (self->busy)
        wp_caller_repair(self);
    wp_caller_drop_filtered(self);
    for (wp_call_time now = wp_caller_now(self); wp_caller_has_calls(self);)
        wp_caller_pop(self, now);
    pthread_mutex_lock(&callers.lock);
    self->next_idle = callers.idle;
    callers.idle = self;
    pthread_mutex_unlock(&callers.lock);
    wp_restore_signals(&block);
}

bool wp_callers_open(void)
{
    return pthread_key_create(&callers.exit_key, end_thread) == 0;
}

static bool add_frames(wp_caller *self)
{
    size_t depth = self->top ? (size_t)(self->top - self->frames.items) : 1;
    self->frames.count = self->frames.capacity;
    if (depth >= DEPTH_LIMIT || !WP_PAGED_ADD(self->frames))
        return false;
    self->top = self->frames.items + depth;
    self->last_frame = self->frames.items + self->frames.capacity - 1;
    return true;
}

static wp_caller *add_caller(void)
{
    wp_function_thread *shared = wp_profile_allocate(sizeof *shared);
    wp_caller *self = shared ? wp_pages_take(sizeof *self) : NULL;
    if (!self || !add_frames(self)) {
        wp_pages_give_back(self, sizeof *self);
        return NULL;
    }
    self->shared = shared;
    self->measured = &before_any_job;
    self->top[-1] = self->top[0] = (wp_frame){&self->outside, &no_function, .stack = UINTPTR_MAX};
    wp_stopwatch_start(&self->outside.exclusive, 0);
    atomic_store(callers.last ? &callers.last->next
                              : &wp_function_ledger_in(wp_profile.segment)->first_thread,
                 wp_profile_offset(shared));
    callers.last = shared;
    return self;
}

static void run_out(void)
{
    atomic_store(&wp_function_ledger_in(wp_profile.segment)->overflowed, true);
}

static bool has_run_out(void)
{
    return WP_PEEK(wp_function_ledger_in(wp_profile.segment)->overflowed);
}

wp_caller *wp_caller_adopt(void)
{
    if (has_run_out())
        return NULL;
    wp_signal_block block;
    wp_block_signals(&block);
    /* A signal handler may have done it just now. */
    wp_caller *self = wp_this_caller;
    pthread_mutex_lock(&callers.lock);
    if (!self && (self = callers.idle))
        callers.idle = self->next_idle;
    else if (!self)
        self = add_caller();
    pthread_mutex_unlock(&callers.lock);
    if (self) {
        WP_POKE(self->shared->tid, gettid());
        self->busy = UINTPTR_MAX;
        wp_this_caller = self;
        pthread_setspecific(callers.exit_key, self);
        self->busy = 0;
    } else {
        run_out();
    }
    wp_restore_signals(&block);
    return self;
}

static wp_function_tally *add_tally(wp_caller *self, uintptr_t address)
{
    wp_function *function = wp_function_at(address);
    wp_function_tally *tally = function ? wp_map_get(&self->tallies, (uintptr_t)function) : NULL;
    if (function && !tally) {
        if (!(tally = wp_profile_allocate(sizeof *tally)) ||
            !wp_paged_map_put(&self->tallies, (uintptr_t)function, tally))
            return NULL;
        tally->function = wp_profile_offset(function);
        tally->next = WP_PEEK(self->shared->first_tally);
        atomic_store(&self->shared->first_tally, wp_profile_offset(tally));
    }
    return tally && wp_paged_map_put(&self->tallies, address, tally) ? tally : NULL;
}

wp_function_tally *wp_caller_find_tally(wp_caller *self, uintptr_t address)
{
    wp_function_tally *tally = wp_map_get(&self->tallies, address);
    if (tally && WP_PEEK(wp_function_of(tally)->loaded_address) == address)
        return tally;
    if (has_run_out())
        return NULL;
    wp_signal_block block;
    wp_block_signals(&block);
    if (!(tally = add_tally(self, address)))
        run_out();
    wp_restore_signals(&block);
    return tally;
}

bool wp_caller_make_room(wp_caller *self)
{
    if (has_run_out())
        return false;
    wp_signal_block block;
    wp_block_signals(&block);
    bool made = add_frames(self);
    if (!made)
        run_out();
    wp_restore_signals(&block);
    return made;
}

/* Makes the tallies agree with the frames. No watch may be running. */
static void restart_watches(wp_caller *self, int64_t now_ns)
{
    for (wp_frame *frame = self->frames.items + 2; frame <= self->top; frame++)
        if (!frame->tally->depth++)
            wp_stopwatch_start(&frame->tally->inclusive, now_ns);
    WP_POKE(self->outside.exclusive, 0);
    wp_stopwatch_start(&self->top->tally->exclusive, now_ns);
    WP_POKE(self->shared->last_ns, now_ns);
}

void wp_caller_repair(wp_caller *self)
{
    int64_t now_ns = wp_caller_now(self).measured_ns;
    FOR_EACH_TALLY(tally, self)
    {
        wp_stopwatch_halt(&tally->inclusive, now_ns);
        wp_stopwatch_halt(&tally->exclusive, now_ns);
        tally->depth = 0;
    }
    restart_watches(self, now_ns);
    self->busy = 0;
}

static void publish_profile(wp_ledger *ledger)
{
    pthread_mutex_lock(&callers.lock);
    if (!atomic_load(&ledger->has_functions))
        ledger->functions = wp_profile.segment->name;
    atomic_store(&ledger->has_functions, true);
    pthread_mutex_unlock(&callers.lock);
}

void wp_caller_join_job(wp_caller *self, wp_segment *job)
{
    if (self->job == job)
        return;
    wp_signal_block block;
    wp_block_signals(&block);
    uintptr_t busy = self->busy;
    self->busy = UINTPTR_MAX;
    wp_ledger *ledger = wp_ledger_in(job);
    publish_profile(ledger);
    self->job = job;
    self->clock = ledger->clock;
    self->measured = &ledger->measured;
    FOR_EACH_TALLY(tally, self)
    {
        WP_POKE(tally->calls, 0);
        WP_POKE(tally->inclusive, 0);
        WP_POKE(tally->exclusive, 0);
        tally->depth = 0;
    }
    restart_watches(self, 0);
    wp_caller_drop_filtered(self);
    wp_call_time now = wp_caller_now(self);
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

void wp_caller_leave_trace(wp_caller *self)
{
    uintptr_t busy = self->busy;
    self->busy = UINTPTR_MAX;
    wp_caller_drop_filtered(self);
    int64_t now_ns = wp_caller_now(self).clock_ns;
    for (wp_frame *frame = self->top; frame >= self->frames.items + 2; frame--) {
        if (frame->is_traced)
            wp_trace_leave(WP_TRACE_FUNCTION, frame->function->name, now_ns);
        frame->is_traced = false;
    }
    self->busy = busy;
}
