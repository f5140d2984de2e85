/* One MPI call of the program, from its entry to its return. */
#pragma once

#include "ledger/slots.h"
#include "sources/mpi/calls/operations.h"
#include "sources/mpi/interface/backend.h"
#include "sources/mpi/path/following.h"
#include "sources/mpi/peers/sizes.h"

extern wp_entry_point wp_next[WP_CALL_COUNT];
#define WP_NEXT(name) ((__typeof__(&(name)))wp_next[WP_##name])

/* False if the call is not measured. Otherwise wp_call_leave must follow. */
#define WP_ENTER(call, id)                                                                         \
    wp_call_enter(call, id, __builtin_return_address(0), __builtin_dwarf_cfa())

/* For a thread's first call, a call from Fortran, and a call inside any wait. */
bool wp_call_admit(wp_call *call, const void *frame);

WP_INLINE bool wp_is_measuring(void)
{
    return WP_PEEK(wp_recorder.recording) && WP_PEEK(wp_mpi.started);
}

WP_INLINE void wp_event_begin(wp_event *event, int64_t clock_ns)
{
    const wp_event_peer nobody = {WP_NONE, WP_NONE, WP_NONE, 0};
    event->begin_ns = clock_ns;
    event->barrier_ns = event->polled_ns = 0;
    event->block_bytes = 0;
    event->to = event->from = nobody;
    event->root = event->root_world_rank = WP_NONE;
    event->comm_size = 0;
    event->comm = 0;
    event->file_offset = WP_NONE;
    event->receive = event->request = 0;
}

/* What lies where a call has put its return address. NULL where that has no fixed place. */
WP_INLINE const void *wp_return_address_in(const void *frame)
{
#if defined(__x86_64__)
    const void *address;
    __asm__ volatile("mov -8(%1), %0" : "=r"(address) : "r"(frame));
    return address;
#else
    (void)frame;
    return NULL;
#endif
}

WP_INLINE void wp_call_open(wp_thread *thread, wp_call_id id, const void *frame)
{
    thread->open_frame = frame;
    thread->open_return = wp_return_address_in(frame);
    thread->open_call = id;
}

WP_INLINE wp_tally *wp_tally_of(wp_thread *thread, wp_call_id id)
{
    wp_tally *tally = thread->tallies[id];
    return WP_LIKELY(tally) ? tally : wp_recorder_add_tally(thread, id);
}

WP_INLINE bool wp_call_enter(wp_call *call, wp_call_id id, const void *caller, const void *frame)
{
    if (WP_UNLIKELY(!wp_is_measuring()))
        return false;
    call->thread = wp_slot_at_work();
    call->caller = caller;
    call->id = id;
    call->nested = false;
    if (WP_UNLIKELY(!call->thread || wp_open_binding.caller) && !wp_call_admit(call, frame))
        return false;
    call->bytes = 0;
    call->end_clock_ns = 0;
    call->request = NULL;
    call->site = NULL;
    call->persistent = call->may_block = call->waited = call->follows = false;

    wp_thread *thread = call->thread;
    __builtin_prefetch(&thread->tallies[id]);
    wp_site_expect(thread, call->caller, (int)id);
    int64_t clock_ns = call->begin_clock_ns = wp_clock_now_ns(&wp_recorder.clock);
    call->begin_ns = wp_measured_ns(clock_ns);
    call->counts = wp_time_counts();
    if (WP_LIKELY(!call->nested)) {
        wp_wait_begin(thread, WP_WAIT_MPI, call->begin_ns);
        wp_call_open(thread, id, frame);
        thread->open_outside_openmp_ns = wp_stopwatch_read(&thread->outside_openmp, call->begin_ns);
    }
    if (wp_mpi.events)
        wp_event_begin(&call->event, clock_ns);
    return true;
}

/* Optional, for speed: directly after the real call. */
WP_INLINE void wp_call_returned(wp_call *call)
{
    call->site = wp_site_prefetch(call->thread, call->caller, (int)call->id);
}

/* Does what is left to do for the path, and gives the call's end as wp_clock_now_ns. */
WP_INLINE int64_t wp_call_end_clock_ns(wp_call *call)
{
    if (call->end_clock_ns)
        return call->end_clock_ns;
    if (call->follows)
        wp_follow_wait(call);
    int64_t clock_ns = wp_clock_now_ns(&wp_recorder.clock);
    /* A window that begins during a send must know that the thread was not useful. */
    if (!call->may_block || call->waited || wp_path_is_followed() ||
        WP_LIKELY(clock_ns < WP_PEEK(wp_following.idle_until_ns)))
        return clock_ns;
    wp_path_attend(call, clock_ns, true);
    return wp_clock_now_ns(&wp_recorder.clock);
}

WP_INLINE int wp_call_leave(wp_call *call)
{
    wp_thread *thread = call->thread;
    int64_t clock_ns = wp_call_end_clock_ns(call);
    int64_t end_ns = wp_measured_ns(clock_ns);
    if (call->waited && !call->follows)
        wp_skip_wait(call, end_ns);
    int64_t time_ns = 0;
    if (WP_LIKELY(!call->nested)) {
        wp_wait_end(thread, WP_WAIT_MPI, NULL, end_ns);
        wp_stand_leave(&thread->stand, clock_ns);
        thread->open_frame = NULL;
        time_ns = end_ns - call->begin_ns;
    }
    if (WP_LIKELY(call->counts)) {
        wp_tally_add(wp_tally_of(thread, call->id), call->bytes, time_ns);
        if (call->site)
            wp_site_count(call->site, time_ns);
        else if (wp_mpi.chains)
            wp_site_add(thread, call->caller, (int)call->id, time_ns);
        if (WP_UNLIKELY(time_ns >= WP_BLOCKING_NS) && !call->waited && wp_mpi.chains)
            wp_waits_note_blocking(call, end_ns);
    }
    if (wp_mpi.events) {
        call->event.call = call->id;
        call->event.error = call->error;
        call->event.end_ns = call->nested ? call->event.begin_ns : clock_ns;
        call->event.caller = call->caller;
        call->event.bytes = call->bytes;
        if (call->request && wp_mpi.requests)
            wp_operation_made(call);
        wp_sources_event(&call->event);
    }
    return call->error;
}

WP_INLINE void wp_call_add_bytes(wp_call *call, uint64_t bytes)
{
    /* A persistent request moves its bytes each time that it is started. */
    if (!call->persistent)
        call->bytes += bytes;
    if (wp_mpi.events)
        call->event.block_bytes += bytes;
}

/* The call has made ranks wait for each other in a way that the critical path does not follow. */
static inline void wp_call_unmodelled(const wp_call *call)
{
    if (wp_mpi.chains)
        atomic_store(&wp_recorder.ledger->unmodelled[call->id], true);
}

/* Gives the real call a status to fill in, where the program wants none. */
#define WP_KEEP_STATUS(status)                                                                     \
    MPI_Status kept_status;                                                                        \
    if ((status) == MPI_STATUS_IGNORE)                                                             \
    (status) = &kept_status

WP_INLINE void wp_call_arrived(wp_call *call, const MPI_Status *status)
{
    if (call->error == MPI_SUCCESS)
        wp_call_add_bytes(call, wp_status_bytes(status));
}

WP_INLINE void wp_call_moved(wp_call *call, int64_t count, MPI_Datatype type)
{
    if (call->error == MPI_SUCCESS)
        wp_call_add_bytes(call, wp_bytes(count, type));
}

WP_INLINE void wp_call_names_offset(wp_call *call, int64_t offset)
{
    call->event.file_offset = offset;
}

/* A window's size is not traffic, so it is only for events. */
WP_INLINE void wp_call_names_memory(wp_call *call, int64_t bytes)
{
    call->event.block_bytes = (uint64_t)bytes;
}
