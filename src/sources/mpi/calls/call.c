#include "sources/mpi/calls/call.h"

#include "ledger/slots.h"

wp_entry_point wp_next[WP_CALL_COUNT];

/* wrappers_*.c, which is generated, defines it. */
extern const wp_entry_point wp_wrappers[WP_CALL_COUNT];

bool wp_call_admit(wp_call *call, const void *frame)
{
    if (wp_open_binding.caller) {
        if (wp_open_binding.call != wp_calls[call->id].plain)
            return false;
        call->caller = wp_open_binding.caller;
        wp_answer_binding();
    }
    if (!call->thread && !(call->thread = wp_slot_adopt(WP_HAS_WORKED)))
        return false;

    /* From no deeper a frame, an error handler has left the open call by longjmp or exception. */
    call->nested = (uintptr_t)frame < (uintptr_t)call->thread->open_frame;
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
