/*
 * On a large communicator, chains travel in a twin: a second collective of the same shape, on the
 * same communicator, right behind the program's. It makes no rank wait that did not already.
 */
#pragma once

#include "adapters/mpi/state.h"

typedef enum { WP_TWIN_ALL, WP_TWIN_FROM_ROOT, WP_TWIN_TO_ROOT, WP_TWIN_PREFIX } wp_twin_shape;

typedef struct {
    wp_twin_shape shape;
    int root;
    MPI_Comm comm;
} wp_twin_plan;

typedef struct wp_twin wp_twin;

void wp_twins_start(void);
/* Once all ranks have stopped. */
void wp_twins_finish(void);

/* These two block, so the lock must not be held. */
wp_chain wp_twin_run(const wp_twin_plan *plan, const wp_chain *own);
/* Leaves the largest key and the merged chain of all members, of both groups, with each. */
void wp_twin_agree(MPI_Comm comm, bool is_inter, wp_mail *mail);

/* NULL for want of memory; this rank has then taken part as well as it can. */
wp_twin *wp_twin_begin(const wp_twin_plan *plan, const wp_chain *own);
wp_twin *wp_twin_make_persistent(const wp_twin_plan *plan);
void wp_twin_restart(wp_twin *twin, const wp_chain *own);

/* These need the lock. The first waits, but not for long. */
bool wp_twin_end(wp_twin *twin, wp_chain *chain);
void wp_twin_release(wp_twin *twin);
