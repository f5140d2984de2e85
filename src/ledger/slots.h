/* Which thread of the process has which slot in the ledger. */
#pragma once

#include "ledger/recorder.h"

typedef enum {
    WP_BEGINS_NOW,
    WP_HAS_WORKED, /* it is useful from its start until now */
    WP_HAS_IDLED   /* it has been waiting in the OpenMP runtime, and still is */
} wp_thread_past;

/* Sets wp_this_thread, to NULL for want of memory. This and the next leave errno alone. */
WP_EXPORT wp_thread *wp_slot_adopt(wp_thread_past past);

/*
 * The calling thread goes on in a reserved slot, and whichever had it must be idle. It gives up
 * its own, which is all that it does for NULL.
 */
void wp_slot_take(wp_thread *slot);

/* For the recorder: before the first ledger, and before each. */
bool wp_slots_watch_threads(void);
void wp_slots_forget(void);

extern _Atomic int64_t wp_slots_occupied;
