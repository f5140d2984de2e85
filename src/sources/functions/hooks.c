/* The hooks of -finstrument-functions. An ordinary call takes none of the paths marked cold. */
#include "base/hash.h"
#include "base/pages.h"
#include "code/patching/patcher.h"
#include "ledger/unloads.h"
#include "sources/functions/functions.h"
#include "sources/functions/source.h"
#include "sources/functions/unwinding.h"

/* A hook on a path that is seldom taken, such as that of an exception, is not worth a remark. */
enum { REMARKABLE_RETURNS = 1000, RETURNS_PER_ATTEMPT = 256 };

/* The hooks, under names that no other library can take over. */
static wp_function_hook hook_enter, hook_exit;

WP_INLINE void set_busy(wp_profiled_thread *self, uintptr_t stack)
{
    atomic_signal_fence(memory_order_seq_cst);
    self->busy = stack;
    atomic_signal_fence(memory_order_seq_cst);
}

/* NULL if the call goes unmeasured, as in a signal handler that has interrupted a hook. */
static __attribute__((noinline)) wp_profiled_thread *admit(uintptr_t stack)
{
    wp_profiled_thread *self = wp_this_profiled_thread;
    if (!self)
        return wp_profile_start() ? wp_profile_adopt_thread() : NULL;
    if (stack < self->busy || wp_is_on_signal_stack())
        return NULL;
    wp_frames_repair(self);
    return self;
}

/* False in a forked child. */
static WP_COLD bool join_job(wp_profiled_thread *self)
{
    if (atomic_load(&wp_recorder.recording))
        wp_profile_join_job(self, wp_recorder.segment);
    else if (!wp_recorder.own_segment)
        wp_profile_stop_in_child();
    return wp_this_profiled_thread;
}

static WP_COLD void try_to_unhook(wp_profiled_thread *self, wp_function_tally *tally,
                                  uintptr_t code, uint64_t place, void *mark)
{
    wp_signal_block block;
    wp_block_signals(&block);
    if (!wp_function_unhook(wp_function_of(tally), code, hook_enter, hook_exit))
        self->returns_until_attempt = RETURNS_PER_ATTEMPT;
    else
        wp_paged_map_put(&self->unhooked, place, mark);
    wp_restore_signals(&block);
}

/* The hook of a filtered function has been called. */
static void return_early(wp_profiled_thread *self, wp_function_tally *tally,
                         const wp_hook_call *call)
{
    uintptr_t code = wp_code_of_hook(call->function, call->call_site, call->back);
    /* One call of a hook can serve several functions, and goes only with the last of them. */
    uint64_t place = wp_hash_word(code << 16, call->function);
    void *mark = (void *)((uintptr_t)wp_unloads() + 1);
    if (wp_map_get(&self->unhooked, place) == mark) {
        if (++tally->early_returns == REMARKABLE_RETURNS)
            atomic_fetch_or(&wp_function_of(tally)->marks, WP_FUNCTION_UNVERIFIED);
    } else if (self->returns_until_attempt) {
        self->returns_until_attempt--;
    } else {
        try_to_unhook(self, tally, code, place, mark);
    }
}

/* NULL if the function is not being measured. */
static __attribute__((noinline)) wp_function_tally *find_tally(wp_profiled_thread *self,
                                                               wp_hook_call call)
{
    wp_function_tally *tally = wp_find_function_tally(self, call.function);
    if (!tally || WP_PEEK(wp_function_of(tally)->live_address) == call.function)
        return tally;
    if (wp_function_is_filtered(wp_function_of(tally)))
        return_early(self, tally, &call);
    return NULL;
}

static WP_COLD void end_abandoned_calls(wp_profiled_thread *self, wp_hook_call call)
{
    wp_end_abandoned_calls(self, &call, wp_profile_now(self));
}

WP_INLINE void enter(wp_profiled_thread *self, const wp_hook_call *call)
{
    wp_function_tally *tally = wp_map_get(&self->tallies, call->function);
    if (WP_UNLIKELY(!tally || WP_PEEK(wp_function_of(tally)->live_address) != call->function) &&
        !(tally = find_tally(self, *call)))
        return;
    if (WP_UNLIKELY(!WP_PEEK(self->top->function->live_address) ||
                    !wp_is_plainly_within(self->top, call)))
        end_abandoned_calls(self, *call);
    if (WP_LIKELY(self->top < self->last_frame) || wp_frames_grow(self))
        wp_frame_push(self, tally, call, wp_profile_now(self));
}

/* Brings the call that ends to the top. False if it was not being measured. */
static __attribute__((noinline)) bool find_exit(wp_profiled_thread *self, wp_hook_call call)
{
    wp_frames_drop_filtered(self);
    const wp_function_tally *tally = find_tally(self, call);
    const wp_frame *frame = tally ? wp_frame_of_exit(self, tally, &call) : NULL;
    if (!frame)
        return false;
    for (wp_call_time now = wp_profile_now(self); self->top > frame;)
        wp_frame_pop(self, now);
    return true;
}

WP_INLINE void leave(wp_profiled_thread *self, const wp_hook_call *call)
{
    const wp_frame *frame = self->top, *living = frame - (call->back == call->call_site);
    if (WP_UNLIKELY(WP_PEEK(frame->function->live_address) != call->function ||
                    living->stack < call->stack) &&
        !find_exit(self, *call))
        return;
    frame = self->top;
    wp_call_time now = wp_profile_now(self);
    wp_frame_pop(self, now);
    if (WP_UNLIKELY(wp_batch_add(&frame->tally->batch, now.clock_ns - frame->began_ns)))
        wp_function_judge(frame->tally);
}

/* Being inlined, it sees the return address and the stack of the hook. */
WP_INLINE void run_hook(bool is_enter, void *function, void *call_site)
{
    const wp_hook_call call = WP_THIS_HOOK_CALL(function, call_site);
    wp_profiled_thread *self = wp_this_profiled_thread;
    if (WP_UNLIKELY(!self || self->busy) && !(self = admit(call.stack))) {
        wp_function_hook *foreign = is_enter ? wp_profile.foreign_enter : wp_profile.foreign_exit;
        if (foreign)
            foreign(function, call_site);
        return;
    }
    set_busy(self, call.stack);
    if (WP_UNLIKELY(self->job != wp_recorder.own_segment) && !join_job(self))
        return;
    if (is_enter)
        enter(self, &call);
    else
        leave(self, &call);
    set_busy(self, 0);
}

static void hook_enter(void *function, void *call_site)
{
    run_hook(true, function, call_site);
}

static void hook_exit(void *function, void *call_site)
{
    run_hook(false, function, call_site);
}

WP_EXPORT wp_function_hook __cyg_profile_func_enter __attribute__((alias("hook_enter")));
WP_EXPORT wp_function_hook __cyg_profile_func_exit __attribute__((alias("hook_exit")));
