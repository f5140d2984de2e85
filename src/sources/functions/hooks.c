/* The hooks of -finstrument-functions. An ordinary call takes none of the paths marked cold. */
#include "sources/functions/hooks.h"

#include "base/hash.h"
#include "base/pages.h"
#include "code/patching/patcher.h"
#include "sources/functions/unwinding.h"

/* A hook on a path that is seldom taken, such as that of an exception, is not worth a remark. */
enum { REMARKABLE_RETURNS = 1000, RETURNS_PER_ATTEMPT = 256 };

#define THIS_CALL(function, call_site)                                                             \
    {                                                                                              \
        (uintptr_t)(function), (uintptr_t)(call_site), (uintptr_t)__builtin_return_address(0),     \
            (uintptr_t)__builtin_dwarf_cfa()                                                       \
    }

WP_INLINE void set_busy(wp_caller *self, uintptr_t stack)
{
    atomic_signal_fence(memory_order_seq_cst);
    self->busy = stack;
    atomic_signal_fence(memory_order_seq_cst);
}

/* NULL if the call goes unmeasured, as in a signal handler that has interrupted a hook. */
static __attribute__((noinline)) wp_caller *admit(uintptr_t stack)
{
    wp_caller *self = wp_this_caller;
    if (!self)
        return wp_profile_start() ? wp_caller_adopt() : NULL;
    if (stack < self->busy || wp_is_on_signal_stack())
        return NULL;
    wp_caller_repair(self);
    return self;
}

static WP_COLD void join_job(wp_caller *self)
{
    if (atomic_load(&wp_recorder.recording))
        wp_caller_join_job(self, wp_recorder.segment);
}

static WP_COLD void try_to_unhook(wp_caller *self, wp_function_tally *tally, uintptr_t code,
                                  uint64_t place, void *mark)
{
    wp_signal_block block;
    wp_block_signals(&block);
    if (!wp_function_unhook(wp_function_of(tally), code))
        self->returns_until_attempt = RETURNS_PER_ATTEMPT;
    else
        wp_paged_map_put(&self->swept, place, mark);
    wp_restore_signals(&block);
}

/* The hook of a filtered function has been called. */
static void return_early(wp_caller *self, wp_function_tally *tally, const wp_hook_call *call)
{
    uintptr_t code = wp_code_of_hook(call->function, call->call_site, call->back);
    /* One call of a hook can serve several functions, and goes only with the last of them. */
    uint64_t place = wp_hash_word(code << 16, call->function);
    void *mark = (void *)(WP_PEEK(wp_unload_count) + 1);
    if (wp_map_get(&self->swept, place) == mark) {
        if (++tally->early_returns == REMARKABLE_RETURNS)
            atomic_fetch_or(&wp_function_of(tally)->marks, WP_FUNCTION_UNVERIFIED);
    } else if (self->returns_until_attempt) {
        self->returns_until_attempt--;
    } else {
        try_to_unhook(self, tally, code, place, mark);
    }
}

/* NULL if the function is not being measured. */
static __attribute__((noinline)) wp_function_tally *find_tally(wp_caller *self, wp_hook_call call)
{
    wp_function_tally *tally = wp_caller_find_tally(self, call.function);
    if (!tally || WP_PEEK(wp_function_of(tally)->live_address) == call.function)
        return tally;
    if (wp_function_is_filtered(wp_function_of(tally)))
        return_early(self, tally, &call);
    return NULL;
}

static WP_COLD void end_abandoned_calls(wp_caller *self, wp_hook_call call)
{
    wp_end_abandoned_calls(self, &call, wp_caller_now(self));
}

WP_INLINE void enter(wp_caller *self, const wp_hook_call *call)
{
    if (WP_UNLIKELY(self->job != wp_recorder.segment))
        join_job(self);
    wp_function_tally *tally = wp_map_get(&self->tallies, call->function);
    if (WP_UNLIKELY(!tally || WP_PEEK(wp_function_of(tally)->live_address) != call->function) &&
        !(tally = find_tally(self, *call)))
        return;
    if (WP_UNLIKELY(!WP_PEEK(self->top->function->live_address) ||
                    !wp_is_plainly_within(self->top, call)))
        end_abandoned_calls(self, *call);
    if (WP_LIKELY(self->top < self->last_frame) || wp_caller_make_room(self))
        wp_caller_push(self, tally, call, wp_caller_now(self));
}

/* Brings the call that ends to the top. False if it was not being measured. */
static __attribute__((noinline)) bool find_exit(wp_caller *self, wp_hook_call call)
{
    wp_caller_drop_filtered(self);
    const wp_function_tally *tally = find_tally(self, call);
    const wp_frame *frame = tally ? wp_frame_of_exit(self, tally, &call) : NULL;
    if (!frame)
        return false;
    for (wp_call_time now = wp_caller_now(self); self->top > frame;)
        wp_caller_pop(self, now);
    return true;
}

WP_INLINE void leave(wp_caller *self, const wp_hook_call *call)
{
    if (WP_UNLIKELY(self->job != wp_recorder.segment))
        join_job(self);
    const wp_frame *frame = self->top, *living = frame - (call->back == call->call_site);
    if (WP_UNLIKELY(WP_PEEK(frame->function->live_address) != call->function ||
                    living->stack < call->stack) &&
        !find_exit(self, *call))
        return;
    frame = self->top;
    wp_call_time now = wp_caller_now(self);
    wp_caller_pop(self, now);
    if (WP_UNLIKELY(wp_batch_add(&frame->tally->batch, now.clock_ns - frame->began_ns)))
        wp_function_judge(frame->tally);
}

void wp_hook_enter(void *function, void *call_site)
{
    const wp_hook_call call = THIS_CALL(function, call_site);
    wp_caller *self = wp_this_caller;
    if (WP_UNLIKELY(!self || self->busy) && !(self = admit(call.stack))) {
        if (wp_profile.foreign_enter)
            wp_profile.foreign_enter(function, call_site);
        return;
    }
    set_busy(self, call.stack);
    enter(self, &call);
    set_busy(self, 0);
}

void wp_hook_exit(void *function, void *call_site)
{
    const wp_hook_call call = THIS_CALL(function, call_site);
    wp_caller *self = wp_this_caller;
    if (WP_UNLIKELY(!self || self->busy) && !(self = admit(call.stack))) {
        if (wp_profile.foreign_exit)
            wp_profile.foreign_exit(function, call_site);
        return;
    }
    set_busy(self, call.stack);
    leave(self, &call);
    set_busy(self, 0);
}

WP_EXPORT wp_function_hook __cyg_profile_func_enter __attribute__((alias("wp_hook_enter")));
WP_EXPORT wp_function_hook __cyg_profile_func_exit __attribute__((alias("wp_hook_exit")));
