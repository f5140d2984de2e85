/* What all parts of the MPI source share: its mode, and the lock on its tables. */
#pragma once

#include "base/scoped.h"
#include "job/source.h"
#include "ledger/recorder.h"
#include "sources/mpi/interface/implementation.h"

typedef struct {
    _Atomic bool started;  /* the job is an MPI job, and is measured */
    bool chains;           /* the critical path is followed */
    bool has_remote_peers; /* some rank shares no memory with this one */
    int open_idups;        /* see wp_may_drive_mpi */
    bool events;           /* other sources want to see each call */
    bool arrivals;         /* and each message that a request has taken */
    bool requests;         /* and the start and the end of each request */
    bool threaded;         /* any thread may call MPI */
    bool brief;            /* calls may take the way of brief.h */
    bool keeps_ledger;     /* somebody will read it */
    wp_counter_of_calls *count;
    pthread_t main_thread;
    MPI_Comm world; /* wattpath's own copy of MPI_COMM_WORLD */
    int rank;
    /* Recursive, because MPI may run the program's callbacks while it is held. */
    pthread_mutex_t lock;
} wp_mpi_state;

extern wp_mpi_state wp_mpi;

/* The lock is never held during the program's own call, nor during an unbounded wait. */
WP_INLINE bool wp_lock(void)
{
    if (WP_LIKELY(!wp_mpi.threaded))
        return false;
    pthread_mutex_lock(&wp_mpi.lock);
    return true;
}

WP_INLINE void wp_unlock(const bool *locked)
{
    if (WP_UNLIKELY(*locked))
        pthread_mutex_unlock(&wp_mpi.lock);
}

/* Holds the lock to the end of the block. */
#define WP_LOCKED WP_AT_BLOCK_END(wp_unlock) const bool locked = wp_lock()

/*
 * Whether wattpath may make calls in which MPI makes progress. Open MPI numbers the steps of
 * MPI_Comm_idup as it comes to them, and hangs if that is earlier on some ranks. Needs the lock.
 */
WP_INLINE bool wp_may_drive_mpi(void)
{
    return wp_mpi.open_idups <= 0;
}

/* A handle is a pointer in one MPI and an integer in another. */
#define WP_HANDLE_KEY(handle) ((uint64_t)(uintptr_t)(handle))

/* Whether a call has moved its data, as one that was cut short has. */
WP_INLINE bool wp_took_place(int error)
{
    int kind;
    return WP_LIKELY(error == MPI_SUCCESS) ||
           (PMPI_Error_class(error, &kind) == MPI_SUCCESS && kind == MPI_ERR_TRUNCATE);
}
