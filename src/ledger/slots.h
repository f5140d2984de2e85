/*
 * Which thread of the process has which slot in the ledger. A thread takes the slot of one that had
 * ended before it started, so a rank has as many slots as it has had threads at once.
 */
#pragma once

#include "ledger/recorder.h"

typedef enum {
    WP_BEGINS_NOW,
    WP_HAS_WORKED, /* it is useful from its start until now */
    WP_HAS_IDLED   /* it has been waiting in the OpenMP runtime, and still is */
} wp_thread_past;

/* The calling thread starts now. Otherwise only the kernel knows when it did, to within 10 ms. */
void wp_slot_note_start(void);

/* Sets wp_this_thread, to NULL for want of memory. No function here changes errno. */
WP_EXPORT wp_thread *wp_slot_adopt(wp_thread_past past);

/* A slot that carries chains, but is no thread of the rank. NULL for want of memory. */
wp_thread *wp_slot_make_uncounted(bool is_idle);

/* Keeps a slot for whichever thread comes to play the same part. */
typedef struct wp_slot_keeper {
    /* Another thread has the slot from this time on. It must call no function of this file. */
    void (*lose)(struct wp_slot_keeper *keeper, int64_t time_ns);
} wp_slot_keeper;

/* For the calling thread's own slot. */
void wp_slot_keep(wp_slot_keeper *keeper);

/*
 * The calling thread gives up its own slot. It goes on in this one, unless that is NULL or the
 * keeper has lost it. Whichever thread had it must be idle.
 */
void wp_slot_take(wp_thread *slot, const wp_slot_keeper *keeper);

/* The thread in a kept slot is idle, and ends or has ended. Any new thread may have the slot. */
void wp_slot_offer(wp_thread *slot, const wp_slot_keeper *keeper);

/*
 * The calling thread runs the program's code while it seems idle, as in the destructors of a worker
 * that ends. Its slot, if it still has one, stays its own from now on.
 */
WP_EXPORT void wp_slot_hold_on(void);

/* The calling thread's slot, unless it is in a wait, where the slot may go to another thread. */
WP_INLINE wp_thread *wp_slot_at_work(void)
{
    const wp_thread *slot = wp_this_thread;
    if (WP_UNLIKELY(!slot || slot->open_frame || slot->waits_in))
        return NULL;
    /* That may have been the state of its next thread already. */
    atomic_signal_fence(memory_order_seq_cst);
    return wp_this_thread;
}

/* For the recorder: before the first ledger, and before each. */
bool wp_slots_watch_threads(void);
void wp_slots_forget(void);

extern _Atomic int64_t wp_slots_occupied;
