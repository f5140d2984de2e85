/* Calls that ended without their exit hook: by longjmp, or by an exception in code from Clang. */
#pragma once

#include "code/return_address.h"
#include "sources/functions/threads.h"

/* Whether a new function, whose return address lies at `word`, has a caller above the frame. */
WP_INLINE bool wp_has_caller_above(const wp_frame *frame, const wp_hook_call *call,
                                   const uintptr_t *word)
{
#if defined(__aarch64__)
    return (uintptr_t)(word - 1) == call->frame_pointer && word[-1] > frame->frame_pointer;
#else
    (void)frame, (void)call, (void)word;
    return false;
#endif
}

/* Whether the function that is being entered plainly runs within the frame's call. */
WP_INLINE bool wp_is_plainly_within(const wp_frame *frame, const wp_hook_call *call)
{
    enum { SEARCH_BYTES = 512 };
    uintptr_t limit = frame->stack + frame->tally->frame_bytes;
    if (limit < call->stack)
        return false;
    /* An inlined copy has the call site of the function around it. */
    if (frame->call_site == call->call_site && frame->back != call->back)
        return true;
    if (frame->back == call->back && frame->stack <= call->stack)
        return false;
    if (limit - call->stack > SEARCH_BYTES)
        return true;
    /* The new function's return address has to lie below the frame. */
    for (const uintptr_t *word = (const uintptr_t *)limit; word > (const uintptr_t *)call->stack;)
        if (wp_without_signature(*--word) == call->call_site)
            return !wp_has_caller_above(frame, call, word);
    return false;
}

/* Before an enter: ends the calls that the thread has left. */
void wp_end_abandoned_calls(wp_profiled_thread *self, const wp_hook_call *call, wp_call_time now);

/* The frame that an exit hook ends, or NULL. Those above it have been left. */
const wp_frame *wp_frame_of_exit(const wp_profiled_thread *self, const wp_function_tally *tally,
                                 const wp_hook_call *call);

/* Whether a signal handler is running on a stack of its own, which may lie anywhere. */
bool wp_is_on_signal_stack(void);
