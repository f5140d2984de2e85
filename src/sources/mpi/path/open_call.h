/* What is known of an MPI call while it is open. */
#pragma once

#include "ledger/sites.h"
#include "ledger/thread_state.h"
#include "sources/mpi/path/path.h"

typedef struct {
    wp_thread *thread;
    const void *caller;
    wp_site *site; /* if wp_call_returned has found it */
    wp_call_id id;
    int error;
    int64_t begin_ns;       /* as wp_now_ns */
    int64_t begin_clock_ns; /* as wp_clock_now_ns */
    int64_t end_clock_ns;   /* 0 unless that has been read, and little is left to do */
    int64_t polled_ns;      /* of a poll: how much earlier than its entry it is taken to begin */
    uint64_t bytes;
    struct wp_counted_call *counted; /* of a call that expects bytes, if they are counted */
    MPI_Request *request;            /* where a non-blocking call puts its handle; otherwise NULL */
    bool persistent;
    bool counts;         /* no stop marker was in force at its entry */
    bool nested;         /* in a callback from another call, which has the time */
    bool may_block;      /* it has been through wp_call_prepare */
    bool waited;         /* it depends on other ranks */
    bool follows;        /* and the path was followed as it returned */
    wp_deferred awaited; /* if it follows */
    wp_event event;      /* if wp_mpi.events */
} wp_call;
