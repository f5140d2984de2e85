/*
 * Where a preloaded library, which knows no MPI's binary interface, meets the back end that was
 * compiled for the program's MPI. This header alone does not include mpi.h.
 */
#pragma once

#include "base/compiler.h"
#include "ledger/calls.h"

typedef void (*wp_entry_point)(void);

typedef struct {
    /* The wrapper of each call; NULL for one that this MPI lacks. */
    const wp_entry_point *wrappers;
    /* The library fills in the function that each wrapper goes on to, before it calls any. */
    wp_entry_point *next;
    /* Counts a Fortran call that its binding answered without calling C. */
    void (*count)(wp_call_id call, const void *caller);
} wp_backend;

#define WP_BACKEND_SYMBOL "wp_this_backend"

/* Every MPI has it, and no tool wraps it. */
#define WP_MPI_LANDMARK "PMPI_Initialized"

/* It also exports the names of the calls that would be measured, had its mpi.h declared them. */
#define WP_UNWRAPPED_SYMBOL "wp_unwrapped_calls"
WP_EXPORT extern const char *const wp_unwrapped_calls[]; /* ends with NULL */

/*
 * A Fortran call that is on its way through the MPI's binding. The binding converts the arguments
 * and calls C, by either name. The wrapper of that same call then clears this; any other C call
 * meanwhile is the binding's own.
 */
typedef struct {
    const void *caller; /* NULL if there is none */
    wp_call_id call;
    const void *frame; /* of the entry point, until that returns */
} wp_binding;

WP_EXPORT extern WP_THREAD_LOCAL wp_binding wp_open_binding;

/* If the call comes from Fortran, it has arrived. */
static inline void wp_answer_binding(void)
{
    wp_open_binding.caller = NULL;
}
