#include "sources/functions/unwinding.h"

#include <unwind.h>

/* A compiler may pop arguments late, or go on in another function with a smaller frame. */
enum { RISE_LIMIT_BYTES = 256 };

typedef struct {
    const wp_frame *frame;
    uintptr_t hook_stack;
    bool has_passed;
    uintptr_t end; /* of the frame on the stack, if it is still there */
} search;

static _Unwind_Reason_Code examine(struct _Unwind_Context *context, void *argument)
{
    search *self = argument;
    uintptr_t end = _Unwind_GetCFA(context);
    if (end <= WP_MAX(self->frame->stack, self->hook_stack))
        return _URC_NO_REASON;
    if (self->has_passed && end - self->frame->stack > RISE_LIMIT_BYTES)
        return _URC_END_OF_STACK;
    self->has_passed = true;
    if (_Unwind_GetIP(context) != self->frame->call_site)
        return _URC_NO_REASON;
    self->end = end;
    return _URC_END_OF_STACK;
}

/* Asks the unwinder, since stack pointers alone can mislead. */
static bool is_abandoned(const wp_frame *frame, const wp_hook_call *call)
{
    if ((frame->back == call->back && frame->stack <= call->stack) ||
        frame->stack + RISE_LIMIT_BYTES < call->stack)
        return true;
    search result = {frame, call->stack};
    _Unwind_Backtrace(examine, &result);
    if (!result.end)
        return result.has_passed || frame->stack <= call->stack;
    frame->tally->frame_bytes =
        (uint32_t)WP_MIN(result.end - sizeof(uintptr_t) - frame->stack, RISE_LIMIT_BYTES);
    return false;
}

bool wp_is_on_signal_stack(void)
{
    stack_t stack;
    return sigaltstack(NULL, &stack) == 0 && (stack.ss_flags & SS_ONSTACK);
}

void wp_end_abandoned_calls(wp_profiled_thread *self, const wp_hook_call *call, wp_call_time now)
{
    wp_frames_drop_filtered(self);
    if (wp_is_plainly_within(self->top, call) || wp_is_on_signal_stack())
        return;
    while (!wp_is_plainly_within(self->top, call) && is_abandoned(self->top, call)) {
        wp_frame_pop(self, now);
        wp_frames_drop_filtered(self);
    }
}

static uintptr_t distance(uintptr_t a, uintptr_t b)
{
    return a > b ? a - b : b - a;
}

/* In a recursion the stack tells which call it is. After a tail jump, that call's frame is gone. */
const wp_frame *wp_frame_of_exit(const wp_profiled_thread *self, const wp_function_tally *tally,
                                 const wp_hook_call *call)
{
    bool has_jumped = call->back == call->call_site;
    const wp_frame *best = NULL;
    uint32_t unseen = tally->depth;
    for (const wp_frame *frame = self->top; unseen && frame > self->frames.items; frame--) {
        if (frame->tally != tally)
            continue;
        unseen--;
        if (!best ||
            (has_jumped ? frame->stack < call->stack
                        : distance(frame->stack, call->stack) < distance(best->stack, call->stack)))
            best = frame;
        if (frame->stack >= call->stack)
            break;
    }
    return best;
}
