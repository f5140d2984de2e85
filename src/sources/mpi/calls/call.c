#include "sources/mpi/calls/call.h"

#include <pthread.h>

wp_entry_point wp_next[WP_CALL_COUNT];

/* wrappers_*.c, which is generated, defines it. */
extern const wp_entry_point wp_wrappers[WP_CALL_COUNT];

/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): glibc's own name. */
extern void *__libc_stack_end;

/* A coroutine's stack may be gone. The C library keeps a thread's descriptor above its stack. */
static bool is_on_own_stack(uintptr_t frame, uintptr_t upper_frame)
{
    enum { DEEPEST_BYTES = 64 << 20 };
    uintptr_t tops[] = {(uintptr_t)__libc_stack_end, (uintptr_t)pthread_self()};
    for (size_t i = 0; i < WP_COUNT_OF(tops); i++)
        if (upper_frame <= tops[i] && tops[i] - frame < DEEPEST_BYTES)
            return true;
    return false;
}

/* A call that is still open lies further up the stack, and its return address is untouched. */
static bool is_within_open_call(const wp_thread *thread, const void *frame)
{
    if ((uintptr_t)frame >= (uintptr_t)thread->open_frame)
        return false;
    return !is_on_own_stack((uintptr_t)frame, (uintptr_t)thread->open_frame) ||
           wp_return_address_in(thread->open_frame) == thread->open_return;
}

/*
 * An error handler has left the open call by longjmp or exception. Nothing tells when, but MPI
 * raises most errors as it checks the arguments. So the call is taken to have ended as it began.
 */
static WP_COLD void close_abandoned_call(wp_thread *thread)
{
    thread->open_frame = NULL;
    wp_stand_leave(&thread->stand, wp_clock_now_ns(&wp_recorder.clock));
    if (wp_time_counts())
        wp_tally_add(wp_tally_of(thread, (wp_call_id)thread->open_call), 0, 0);
    if (wp_mpi.chains)
        wp_miss_chain();
    wp_wait_undo(thread, WP_WAIT_MPI, thread->open_outside_openmp_ns, wp_now_ns());
}

bool wp_call_admit(wp_call *call, const void *frame)
{
    if (wp_open_binding.caller) {
        if (wp_open_binding.call != wp_calls[call->id].plain)
            return false;
        call->caller = wp_open_binding.caller;
        wp_answer_binding();
    }
    if (!call->thread)
        wp_slot_hold_on();
    if (!(call->thread = wp_this_thread) && !(call->thread = wp_slot_adopt(WP_HAS_WORKED)))
        return false;

    call->nested = is_within_open_call(call->thread, frame);
    if (!call->nested && call->thread->open_frame)
        close_abandoned_call(call->thread);
    return !call->nested || !(wp_calls[call->thread->open_call].traits & WP_TRAIT_LAYERED);
}

static void count(wp_call_id id, const void *caller)
{
    wp_answer_binding();
    wp_call call;
    if (!wp_call_enter(&call, id, caller, __builtin_dwarf_cfa()))
        return;
    call.error = MPI_SUCCESS;
    wp_call_leave(&call);
}

WP_EXPORT const wp_backend wp_this_backend = {wp_wrappers, wp_next, count};
