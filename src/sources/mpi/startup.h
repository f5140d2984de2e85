/*
 * Decides when measuring starts and ends. It starts at the end of the call in which the ranks first
 * all meet, since they have waited for each other there anyway. Any thread may call these.
 */
#pragma once

#include "sources/mpi/peers/state.h"
#include "sources/mpi/presence/presence.h"

/* One of the program's calls that starts MPI, or makes a communicator out of nothing. */
typedef struct {
    wp_presence first_call; /* WP_STARTS_UNKNOWN if it does not bring all ranks together */
    bool is_creation;
    int rank, size; /* in the job; needed by the end of a first call */
    /* Collective. Gives wattpath's own communicator of all ranks. */
    MPI_Comm (*make_world)(bool *threaded);
} wp_opening;

/* Before and after the real call. */
void wp_opening_begin(const wp_opening *call);
void wp_opening_end(const wp_opening *call, int error);

/* After the end of a creation: whether all of its ranks find that measuring had started. */
bool wp_opening_is_shared(const wp_opening *call);

/* Whether the ranks have met, whatever came of it. */
bool wp_ranks_have_met(void);

/* MPI_Init and each session use MPI. The end of the last use ends the measuring, and gives true. */
void wp_use_begin(void);
bool wp_use_end(void);
bool wp_is_in_use(void);

/* Before the program's call that ends a use, while the launcher can still be reached. */
void wp_use_will_end(void);
