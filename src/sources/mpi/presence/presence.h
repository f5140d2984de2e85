/*
 * Each rank with wattpath announces itself in a store before MPI connects the ranks. So afterwards
 * a missing announcement is a fact, which every rank sees alike. The caller serialises these calls.
 */
#pragma once

#include <stdbool.h>

/* The first call in which a rank meets all others. Measuring starts at its end. */
typedef enum {
    WP_STARTS_UNKNOWN, /* the rank has begun with a session */
    WP_STARTS_IN_INIT,
    WP_STARTS_IN_CREATION, /* of a communicator of the whole job */
    WP_ABSENT
} wp_presence;

typedef enum { WP_SEES_NOBODY, WP_SEES_NODE, WP_SEES_JOB } wp_sight;

/*
 * Before the process's first MPI_Init or MPI_Session_init. One that began as WP_STARTS_UNKNOWN may
 * announce itself once more, while none of its threads is talking to the launcher.
 */
void wp_presence_announce(wp_presence presence);

/* After that first call, and any that other threads have begun meanwhile. */
void wp_presence_mpi_started(void);

/* The rest is for after that call. This tells whose announcements the calling rank can see. */
wp_sight wp_presence_sight(int own_rank);

wp_presence wp_presence_of(int rank);

/*
 * Once no rank's answer depends on it, and while MPI runs. The launcher's store outlives the
 * program, and the rank's next program may have no wattpath.
 */
void wp_presence_withdraw(void);

/* Whether a rank of this node that seems absent has begun in another way, and so uses another
 * store. */
bool wp_presence_is_in_other_store(int rank);
