/*
 * The next library may be loaded at the address of one that was closed. So a table by code address
 * is only a cache: it holds while wp_unloads() stays what it was before the address was looked up.
 * What must last belongs under wp_code_key (code/addresses.h). Look an address up while its code
 * runs. One that is kept for later, as by an idle worker, may by then be another library's.
 */
#pragma once

#include "ledger/recorder.h"

/* It has changed before a library runs at the address of an unloaded one, on whichever thread. */
WP_INLINE uint32_t wp_unloads(void)
{
    return WP_PEEK(wp_recorder.unloads);
}

/* For the one source that cannot afford to ask. It may be called on several threads at once. */
void wp_call_after_unloads(void (*forget)(void));

/* After dlclose, and before a new library starts. It also tells the listener. */
void wp_notice_unloads(void);
