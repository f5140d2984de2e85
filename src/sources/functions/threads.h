/* One thread's open calls and tallies. */
#pragma once

#include "base/array.h"
#include "sources/functions/profile.h"
#include "sources/functions/waiting.h"
#include "sources/trace/scope.h"

/*
 * An Arm function may keep its return address at the bottom of its frame, beside its caller's frame
 * pointer. So only that pointer tells who has called it.
 */
#if defined(__aarch64__)
#define WP_IF_ARM(...) __VA_ARGS__
#else
#define WP_IF_ARM(...)
#endif

/* What a hook knows of its call. */
typedef struct {
    uintptr_t function, call_site; /* its arguments */
    uintptr_t back, stack;         /* its return address, and its caller's stack pointer */
    WP_IF_ARM(uintptr_t frame_pointer;)
} wp_hook_call;

#define WP_THIS_HOOK_CALL(function, call_site)                                                     \
    ((wp_hook_call){(uintptr_t)(function), (uintptr_t)(call_site),                                 \
                    (uintptr_t)__builtin_return_address(0), (uintptr_t)__builtin_dwarf_cfa(),      \
                    WP_IF_ARM(*(const uintptr_t *)__builtin_frame_address(0))})

typedef struct {
    wp_function_tally *tally;
    wp_function *function;
    uintptr_t call_site, back, stack; /* of its enter hook */
    int64_t began_ns;                 /* on the clock, which never stands still */
    bool is_traced;
    WP_IF_ARM(uintptr_t frame_pointer;)
} wp_frame;

typedef struct wp_profiled_thread {
    uintptr_t busy; /* the stack pointer of the hook that is running, or 0 */
    wp_frame *top, *last_frame;
    wp_map tallies; /* by the function's address in the process, and by its wp_function */
    wp_segment *job;
    const wp_stopwatch *measured;
    wp_clock clock;
    wp_function_thread *shared;
    wp_function_waits waits;

    /* The first two are no calls, and stay. The second has the time outside all functions. */
    WP_ARRAY(wp_frame) frames;
    wp_map unhooked; /* the places whose hooks have been removed as far as they can be */
    unsigned returns_until_attempt;
    struct wp_profiled_thread *next_idle;
    wp_function_tally outside;
} wp_profiled_thread;

extern WP_THREAD_LOCAL wp_profiled_thread *wp_this_profiled_thread;

bool wp_profile_watch_threads(void);

/* Sets up the calling thread. NULL for want of memory. */
wp_profiled_thread *wp_profile_adopt_thread(void);

/* For one more frame. False if there is none. */
bool wp_frames_grow(wp_profiled_thread *self);

/* From now on its times are those of this job's ledger. Its open calls begin with the job. */
void wp_profile_join_job(wp_profiled_thread *self, wp_segment *job);

/* After a hook that was cut short by a jump out of a signal handler. */
void wp_frames_repair(wp_profiled_thread *self);

/* Ends its open calls in the trace. */
void wp_frames_leave_trace(wp_profiled_thread *self);

WP_INLINE bool wp_has_open_calls(const wp_profiled_thread *self)
{
    return self->top > self->frames.items + 1;
}

typedef struct {
    int64_t clock_ns, measured_ns;
} wp_call_time;

void wp_frames_settle_waits(wp_profiled_thread *self, int64_t now_ns);

/* Before frames change. The waits so far go to the call that is innermost until then. */
WP_INLINE wp_call_time wp_profile_now(wp_profiled_thread *self)
{
    int64_t clock_ns = wp_clock_now_ns(&self->clock);
    wp_call_time now = {clock_ns, wp_stopwatch_read(self->measured, clock_ns)};
    if (WP_UNLIKELY(!wp_waits_are_settled(&self->waits)))
        wp_frames_settle_waits(self, now.measured_ns);
    return now;
}

WP_INLINE void wp_frame_push(wp_profiled_thread *self, wp_function_tally *tally,
                             const wp_hook_call *call, wp_call_time now)
{
    wp_frame *frame = self->top + 1;
    wp_function_tally *caller = self->top->tally;
    bool counts = wp_stopwatch_runs(self->measured);
    *frame = (wp_frame){
        tally,        wp_function_of(tally),      call->call_site, call->back, call->stack,
        now.clock_ns, counts && wp_profile.traces};
    WP_IF_ARM(frame->frame_pointer = call->frame_pointer;)
    atomic_signal_fence(memory_order_seq_cst);
    self->top = frame;
    WP_POKE(self->shared->last_ns, now.measured_ns);
    wp_stopwatch_stop(&caller->exclusive, now.measured_ns);
    if (!tally->depth++) {
        WP_POKE(tally->caller, caller->function ? wp_profile_offset(caller) : 0);
        wp_stopwatch_start(&tally->inclusive, now.measured_ns);
    }
    wp_stopwatch_start(&tally->exclusive, now.measured_ns);
    WP_BUMP(tally->calls, counts);
    if (WP_UNLIKELY(frame->is_traced))
        wp_trace_enter(WP_TRACE_FUNCTION, frame->function->name, now.clock_ns);
}

WP_INLINE void wp_frame_pop(wp_profiled_thread *self, wp_call_time now)
{
    const wp_frame *frame = self->top--;
    wp_function_tally *tally = frame->tally;
    WP_POKE(self->shared->last_ns, now.measured_ns);
    wp_stopwatch_stop(&tally->exclusive, now.measured_ns);
    if (!--tally->depth)
        wp_stopwatch_stop(&tally->inclusive, now.measured_ns);
    wp_stopwatch_start(&self->top->tally->exclusive, now.measured_ns);
    if (WP_UNLIKELY(frame->is_traced))
        wp_trace_leave(WP_TRACE_FUNCTION, frame->function->name, now.clock_ns);
}

/* The exit hooks of a filtered function may be gone, so its open calls end at the latest event. */
WP_INLINE void wp_frames_drop_filtered(wp_profiled_thread *self)
{
    while (!WP_PEEK(self->top->function->live_address))
        wp_frame_pop(self, (wp_call_time){self->top->began_ns, WP_PEEK(self->shared->last_ns)});
}
