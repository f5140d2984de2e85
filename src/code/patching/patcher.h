/*
 * Removes calls of instrumentation hooks from running code. Each removal changes one byte, and the
 * instruction is whole before and after, so other threads need not stop.
 */
#pragma once

#include "base/log.h"

typedef struct {
    uintptr_t hooks[2]; /* whose first argument is the address of a function */
    /* Once true for a function, it stays so. It is asked about any address. */
    bool (*is_off)(uintptr_t function);
} wp_patcher;

typedef enum {
    WP_PATCH_DONE,        /* which may have left calls that it could not verify */
    WP_PATCH_LATER,       /* another thread is patching, or patching has had its share of time */
    WP_PATCH_UNREADABLE,  /* the code has no unwind table, or does not decode */
    WP_PATCH_FORBIDDEN,   /* the system does not let the code be written */
    WP_PATCH_UNSUPPORTED, /* on this architecture, or in this build */
} wp_patch_outcome;

/*
 * In the machine function that holds `code`, removes each call of a hook that serves only functions
 * that are off. The caller must be running in that function, or keep it loaded otherwise.
 * It never waits for another patcher, does not use malloc, and may change errno.
 */
wp_patch_outcome wp_patch_around(const wp_patcher *patcher, uintptr_t code);

/*
 * The `code` for a hook that has these arguments and return address. After a tail jump the return
 * address is that of the function's caller.
 */
static inline uintptr_t wp_code_of_hook(uintptr_t function, uintptr_t call_site, uintptr_t back)
{
    return back == call_site ? function : back - 1;
}

/*
 * Leads every call of `function` to `gate`. `*original` is set first, and does what the function
 * did. No other thread may be calling the function meanwhile.
 */
bool wp_detour(void *function, void *gate, void **original, wp_error *error);
